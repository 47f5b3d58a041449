"""What the page's scripts browse: every map, and samples of arcs and misses that keep the page small."""

from typing import Any

import numpy as np
import pandas as pd

from headwise.report.heads.shown import LANDINGS, Shown
from headwise.report.page import embedded_size, packed
from headwise.report.relations import gloss

ARCS_PER_RELATION = 40
PREDICTION_BYTES = 1_000_000
TEXT_BYTES = 1_200_000
MOST_MISSES = 20_000
SHORT = 30
"""Examples come from sentences of at most so many words first."""


class _Sentences:
    """The sentences that go into the page, each once, until they fill TEXT_BYTES."""

    def __init__(self, words: pd.DataFrame) -> None:
        self._forms, self._ids = words["word"].to_numpy(), words["sentence"].to_numpy()
        self.starts = np.flatnonzero(words["position"] == 1)
        self.lengths = np.diff(self.starts, append=len(words))
        self.of_word = np.repeat(np.arange(len(self.starts)), self.lengths)
        self.kept: list[list[Any]] = []
        self._place: dict[int, int | None] = {}
        self._bytes = 0

    def add(self, sentence: int, budget: float) -> int | None:
        """The sentence's index in the page, or None if there is no room for it."""
        if self._place.get(sentence) is None:
            start = self.starts[sentence]
            entry = [self._ids[start], list(self._forms[start : start + self.lengths[sentence]])]
            size = embedded_size(entry)
            if self._bytes + size <= budget:
                self._place[sentence] = len(self.kept)
                self.kept.append(entry)
                self._bytes += size
        return self._place.get(sentence)


def explorer_data(shown: Shown) -> dict[str, Any]:
    record = shown.record
    random, sentences = np.random.default_rng(record.run["seed"]), _Sentences(record.tables["words"])
    relations = [_relation(shown, index, sentences, random) for index in range(len(shown.relations))]
    return {
        "layers": shown.model["layers"],
        "heads": shown.model["heads"],
        "views": shown.views,
        "view": shown.views.index((shown.signal, shown.direction)),
        "relations": relations,
        "landings": list(LANDINGS),
        **_misses(shown, sentences, random),
        "sentences": sentences.kept,
    }


def _relation(shown: Shown, index: int, sentences: _Sentences, random: np.random.Generator) -> dict[str, Any]:
    words, name = shown.record.tables["words"], shown.relations[index]
    predictions = shown.record.arrays["predictions"].reshape(len(words), len(shown.views), -1)
    position, governor = words["position"].to_numpy(), words["governor"].to_numpy()
    scores = shown.record.tables["head_scores"]
    accuracy = scores.loc[scores["relation"] == name, "accuracy"].to_numpy().reshape(len(shown.views), -1)
    best = accuracy.argmax(1)

    rows = random.permutation(np.flatnonzero((words["relation"] == name) & (governor > 0)))
    rows = rows[np.argsort(sentences.lengths[sentences.of_word[rows]] > SHORT, kind="stable")]
    # A very good head's few misses would be lost in a plain sample, so each best head gets some of both.
    hits = predictions[rows[:, None], np.arange(len(best)), best] == governor[rows, None]
    turn = np.where(hits, hits.cumsum(0), (~hits).cumsum(0)).min(1)
    room = PREDICTION_BYTES // (len(shown.relations) * predictions[0].nbytes)
    rows = rows[np.sort(np.argsort(turn, kind="stable")[: np.clip(room, 2, ARCS_PER_RELATION)])]
    budget = TEXT_BYTES * 0.6 * (index + 1) / len(shown.relations)
    places = {row: place for row in rows if (place := sentences.add(int(sentences.of_word[row]), budget)) is not None}

    baseline = shown.best().iloc[index]
    return {
        "name": name,
        "gloss": gloss(name),
        "count": int(baseline["count"]),
        "offset": int(baseline["offset"]),
        "baseline": float(baseline["offset_accuracy"]),
        "best": best.tolist(),
        "tenths": packed(np.array([round(10 * round(value, 1)) for value in accuracy.ravel().tolist()], np.uint16)),
        "arcs": [[place, int(position[row]), int(governor[row])] for row, place in places.items()],
        "predictions": packed(predictions[list(places)]),
    }


def _misses(shown: Shown, sentences: _Sentences, random: np.random.Generator) -> dict[str, Any]:
    """Rows of sentence, relation, dependent, governor, prediction and landing, by whole sentences at random."""
    misses = shown.table("misses")
    ids = pd.Index(shown.record.tables["words"]["sentence"].to_numpy()[sentences.starts])
    rows = np.column_stack(
        [
            ids.get_indexer(misses["sentence"]),
            pd.Index(shown.relations).get_indexer(misses["relation"]),
            misses[["position", "governor", "predicted"]],
            pd.Index(list(LANDINGS)).get_indexer(misses["landing"]),
        ]
    ).astype(int)
    rows = rows[np.argsort(random.permutation(len(ids))[rows[:, 0]], kind="stable")[:MOST_MISSES]]
    places = {sentence: sentences.add(sentence, TEXT_BYTES) for sentence in dict.fromkeys(rows[:, 0].tolist())}
    kept = [
        [places[sentence], *rest]
        for sentence, *rest in random.permutation(rows).tolist()
        if places[sentence] is not None
    ]
    return {"misses": kept, "allMisses": len(misses)}
