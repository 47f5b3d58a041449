"""What the page's scripts browse: every map, and samples of arcs and misses that keep the page small."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from headwise.report.page import Budget, packed
from headwise.report.relations import gloss
from headwise.studies.heads.page.results import LANDINGS, HeadsResults
from headwise.syntax.arcs import Arcs

ARCS_PER_RELATION = 40
HEAD_BYTES = 2_600_000
"""For all that the page has of every head: its maps, and as many arcs' predictions as still fit."""
TEXT_BYTES = 1_200_000
_FOR_ARCS = 0.6
"""Of the text. The rest, and what the arcs leave, is for the misses."""
MOST_MISSES = 25_000
SHORT = 30
"""Examples come from sentences of at most so many words first."""
NO_HEAD = -1


class _Examples:
    """The arcs of the shown relations, and the sentences that go into the page, each once, within TEXT_BYTES.

    A view is one of `results.views`. The direction `best` needs no data of its own: it picks a view for each relation.
    """

    def __init__(self, results: HeadsResults) -> None:
        self.words = words = results.record.tables["words"]
        position, governor = words["position"].to_numpy(), words["governor"].to_numpy()
        sentence = np.cumsum(position == 1) - 1
        relation = np.where(words["scored"], pd.Index(results.relations).get_indexer(words["relation"]), -1)
        self.arcs = Arcs(sentence, position, governor, relation, results.relations, rank=sentence, keys=[])
        self.predictions = results.record.arrays["predictions"].reshape(len(words), len(results.views), -1)
        self.best = np.column_stack([_head_numbers(results, *view) for view in results.views])
        """(relation, view)"""
        by_best = np.take_along_axis(self.predictions, self.best[relation, :, None], -1)[..., 0]
        self.by_best = np.where(self.best[relation] == NO_HEAD, 0, by_best).astype(np.int64)
        """(word, view): the prediction of its relation's best head."""
        self.random, self.budget = np.random.default_rng(results.record.run["seed"]), Budget(0)
        self.sentences: list[list[Any]] = []
        self._forms, self._ids = words["word"].to_numpy(), words["sentence"].to_numpy()
        self._places: dict[int, int] = {}

    def place(self, sentence: int) -> int | None:
        """The sentence's index in the page, or None if there is no room for it."""
        if sentence not in self._places:
            start = self.arcs.starts[sentence]
            entry = [self._ids[start], list(self._forms[start : start + self.arcs.lengths[sentence]])]
            if self.budget.take(entry):
                self._places[sentence] = len(self.sentences)
                self.sentences.append(entry)
        return self._places.get(sentence)

    def of_relation(self, index: int, room: int) -> dict[str, Any]:
        """Some arcs with the best heads' predictions, and every head's for the first `room` of them."""
        arcs = self.arcs
        rows = self.random.permutation(arcs.members[index])
        rows = rows[np.argsort(arcs.lengths[arcs.sentence[rows]] > SHORT, kind="stable")]
        # A very good head's few misses would be lost in a plain sample, so each best head gets some of both.
        hits = self.by_best[rows] == arcs.governor[rows, None]
        turn = np.where(hits, hits.cumsum(0), (~hits).cumsum(0)).min(1)
        rows = rows[np.sort(np.argsort(turn, kind="stable")[:ARCS_PER_RELATION])]
        self.budget.left += TEXT_BYTES * _FOR_ARCS / len(arcs.relations)
        places = {row: place for row in rows if (place := self.place(int(arcs.sentence[row]))) is not None}
        return {
            "arcs": [[place, int(arcs.position[row]), int(arcs.governor[row])] for row, place in places.items()],
            "byBest": self.by_best[list(places)].tolist(),
            "predictions": _small(self.predictions[list(places)[:room]]),
        }

    def misses(self) -> dict[str, Any]:
        """The arcs that a best head misses in any view, by whole sentences at random, a column for each property."""
        arcs = self.arcs
        rows = np.flatnonzero((arcs.relation >= 0) & (self.by_best != arcs.governor[:, None]).any(1))
        turn = self.random.permutation(len(arcs.starts))[arcs.sentence[rows]]
        rows = rows[np.argsort(turn, kind="stable")[:MOST_MISSES]]
        self.budget.left += TEXT_BYTES * (1 - _FOR_ARCS)
        places = {sentence: self.place(sentence) for sentence in dict.fromkeys(arcs.sentence[rows].tolist())}
        rows = self.random.permutation(rows[[places[sentence] is not None for sentence in arcs.sentence[rows]]])
        landings = [pd.Index(["", *LANDINGS]).get_indexer(arcs.landings(view)[rows]) for view in self.by_best.T]
        columns = {
            "sentence": np.array([places[sentence] for sentence in arcs.sentence[rows]], dtype=int),
            "relation": arcs.relation[rows],
            "dependent": arcs.position[rows],
            "governor": arcs.governor[rows],
            "predicted": self.by_best[rows],
            "landing": np.column_stack(landings),
        }
        return {name: _small(column) for name, column in columns.items()}


def explorer_data(results: HeadsResults) -> dict[str, Any]:
    examples, scores = _Examples(results), results.record.tables["head_scores"]
    correct = dict(iter(scores["correct"].groupby(scores["relation"])))
    maps = [_small(correct[name].to_numpy()) for name in results.relations]
    cells = examples.predictions[0].size
    arc_bytes = len(maps) * cells * np.min_scalar_type(examples.arcs.lengths.max()).itemsize
    room = max(1, (HEAD_BYTES - cells * sum(width for width, _ in maps)) // arc_bytes)
    views = {
        f"{signal} {direction}": [
            results.views.index((signal, way)) for way in results.best(signal, direction)["direction"]
        ]
        for signal, direction in product(results.model["signals"], results.best_directions)
    }
    relations = [
        {
            "name": row.relation,
            "gloss": gloss(row.relation),
            "count": int(row.count),
            "offset": int(row.offset),
            "baseline": float(row.offset_accuracy),
            "viewIn": {choice: numbers[index] for choice, numbers in views.items()},
            "best": [None if head == NO_HEAD else head for head in examples.best[index].tolist()],
            "correct": maps[index],
            **examples.of_relation(index, room),
        }
        for index, row in enumerate(results.best().itertuples())
    ]
    return {
        "layers": results.model["attention_layers"],
        "heads": results.model["heads"],
        "views": results.views,
        "ownView": [results.signal, results.direction],
        "relations": relations,
        "landings": ["", *LANDINGS],
        "misses": examples.misses(),
        "missesInTable": len(results.record.tables["misses"]),
        "sentences": examples.sentences,
    }


def _head_numbers(results: HeadsResults, signal: str, direction: str) -> np.ndarray:
    """Each relation's best head, counted through the layers from 0."""
    best = results.best(signal, direction)
    row = pd.Index(results.model["attention_layers"]).get_indexer(best["layer"])
    return np.where(best["head"] > 0, row * results.model["heads"] + best["head"] - 1, NO_HEAD)


def _small(numbers: np.ndarray) -> list[Any]:
    return packed(numbers.astype(np.min_scalar_type(numbers.max(initial=0))))
