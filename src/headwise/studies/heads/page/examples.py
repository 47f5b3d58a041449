"""What the page's scripts browse: every map, and samples of arcs and misses that keep the page small."""

from typing import Any

import numpy as np
import pandas as pd

from headwise.report.page import Budget, packed
from headwise.report.relations import gloss
from headwise.results.head_layers import attention_layers
from headwise.studies.heads.page.results import LANDINGS, HeadsResults

ARCS_PER_RELATION = 40
PREDICTION_BYTES = 1_000_000
TEXT_BYTES = 1_200_000
_FOR_ARCS = 0.6
"""Of the text. The rest, and what the arcs leave, is for the misses."""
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
        self.budget = Budget(0)

    def add(self, sentence: int) -> int | None:
        """The sentence's index in the page, or None if there is no room for it."""
        if self._place.get(sentence) is None:
            start = self.starts[sentence]
            entry = [self._ids[start], list(self._forms[start : start + self.lengths[sentence]])]
            if self.budget.take(entry):
                self._place[sentence] = len(self.kept)
                self.kept.append(entry)
        return self._place.get(sentence)


def explorer_data(results: HeadsResults) -> dict[str, Any]:
    record = results.record
    random, sentences = np.random.default_rng(record.run["seed"]), _Sentences(record.tables["words"])
    relations = [_relation(results, index, sentences, random) for index in range(len(results.relations))]
    return {
        "layers": attention_layers(results.model),
        "heads": results.model["heads"],
        "views": results.views,
        "view": results.views.index((results.signal, results.direction)),
        "relations": relations,
        "landings": list(LANDINGS),
        **_misses(results, sentences, random),
        "sentences": sentences.kept,
    }


def _relation(results: HeadsResults, index: int, sentences: _Sentences, random: np.random.Generator) -> dict[str, Any]:
    words, name = results.record.tables["words"], results.relations[index]
    predictions = results.record.arrays["predictions"].reshape(len(words), len(results.views), -1)
    position, governor = words["position"].to_numpy(), words["governor"].to_numpy()
    scores = results.record.tables["head_scores"]
    accuracy = scores.loc[scores["relation"] == name, "accuracy"].to_numpy().reshape(len(results.views), -1)
    best = accuracy.argmax(1)

    rows = random.permutation(np.flatnonzero((words["relation"] == name) & (governor > 0)))
    rows = rows[np.argsort(sentences.lengths[sentences.of_word[rows]] > SHORT, kind="stable")]
    # A very good head's few misses would be lost in a plain sample, so each best head gets some of both.
    hits = predictions[rows[:, None], np.arange(len(best)), best] == governor[rows, None]
    turn = np.where(hits, hits.cumsum(0), (~hits).cumsum(0)).min(1)
    room = PREDICTION_BYTES // (len(results.relations) * predictions[0].nbytes)
    rows = rows[np.sort(np.argsort(turn, kind="stable")[: np.clip(room, 2, ARCS_PER_RELATION)])]
    sentences.budget.left += TEXT_BYTES * _FOR_ARCS / len(results.relations)
    places = {row: place for row in rows if (place := sentences.add(int(sentences.of_word[row]))) is not None}

    baseline = results.best().iloc[index]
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


def _misses(results: HeadsResults, sentences: _Sentences, random: np.random.Generator) -> dict[str, Any]:
    """Rows of sentence, relation, dependent, governor, prediction and landing, by whole sentences at random."""
    misses = results.table("misses")
    ids = pd.Index(results.record.tables["words"]["sentence"].to_numpy()[sentences.starts])
    rows = np.column_stack(
        [
            ids.get_indexer(misses["sentence"]),
            pd.Index(results.relations).get_indexer(misses["relation"]),
            misses[["position", "governor", "predicted"]],
            pd.Index(list(LANDINGS)).get_indexer(misses["landing"]),
        ]
    ).astype(int)
    rows = rows[np.argsort(random.permutation(len(ids))[rows[:, 0]], kind="stable")[:MOST_MISSES]]
    sentences.budget.left += TEXT_BYTES * (1 - _FOR_ARCS)
    places = {sentence: sentences.add(sentence) for sentence in dict.fromkeys(rows[:, 0].tolist())}
    kept = [
        [places[sentence], *rest]
        for sentence, *rest in random.permutation(rows).tolist()
        if places[sentence] is not None
    ]
    return {"misses": kept, "allMisses": len(misses)}
