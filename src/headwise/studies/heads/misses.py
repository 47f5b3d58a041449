"""Where a best head points when it misses the governor (the opening of the thesis's chapter 6)."""

import numpy as np
import pandas as pd

from headwise.syntax.arcs import LANDINGS, Arcs


def landing_shares(arcs: Arcs, landing: np.ndarray, seed: int) -> pd.DataFrame:
    """Each landing's share of the relation's misses, and how many of the offset baseline's misses land there."""
    guess = arcs.position + arcs.baseline_offsets[arcs.relation]
    by_offset = arcs.landings(np.where((guess >= 1) & (guess <= arcs.lengths[arcs.sentence]), guess, 0))
    tables = []
    for name in LANDINGS:
        columns = {
            "relation": arcs.relations,
            "landing": name,
            "count": arcs.count_by_relation(landing == name),
            **arcs.mean_by_relation(100.0 * (landing == name), seed, landing != "").columns("share"),
            "baseline_count": arcs.count_by_relation(by_offset == name),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def misses(
    arcs: Arcs, words: pd.DataFrame, predicted: np.ndarray, landing: np.ndarray, best: dict[str, np.ndarray]
) -> pd.DataFrame:
    """A row for each miss. `best` holds the layer, the head and the direction for each relation."""
    forms = words["word"].to_numpy()
    texts = np.array([" ".join(sentence) for sentence in np.split(forms, arcs.starts[1:])], dtype=object)
    rows = np.flatnonzero(landing != "")
    columns = {
        "sentence": words["sentence"].to_numpy()[rows],
        "relation": words["relation"].to_numpy()[rows],
        **{name: best[name][arcs.relation[rows]] for name in ("layer", "head")},
        "position": arcs.position[rows],
        "word": forms[rows],
        "governor": arcs.governor[rows],
        "governor_word": forms[arcs.entry_at(arcs.governor)[rows]],
        "predicted": predicted[rows],
        "predicted_word": np.where(predicted[rows] > 0, forms[arcs.entry_at(predicted)[rows]], ""),
        "landing": landing[rows],
        "text": texts[arcs.sentence[rows]],
        "direction": best["direction"][arcs.relation[rows]],
    }
    return pd.DataFrame(columns)
