"""The same arc, with the same head, before and after a move. The head is the relation's best on other sentences."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate, pairwise, product
from operator import add
from typing import Any

import numpy as np
import pandas as pd

from headwise.corpora.treebanks.tree import Tree, Treebank
from headwise.errors import HeadwiseError
from headwise.runs.study_comparison import item_keys
from headwise.stats.bootstrap import Estimate, ratio
from headwise.stats.bootstrap_after_choice import FOLDS, Resamples
from headwise.studies.reorder.sampling import CONTROL, MOVES, Candidates, MovedArc, Offsets
from headwise.syntax.arcs import Arcs, items_of
from headwise.syntax.views import DIRECTIONS, directions_in


@dataclass(frozen=True)
class Heads:
    """Those to choose among. With the direction `best`, each stands twice."""

    names: list[tuple[str, int, int]]
    """(direction, layer, head)"""
    predictions: Mapping[Tree, np.ndarray]
    """For each sentence, (word, head)."""

    @classmethod
    def of(cls, trees: Sequence[Tree], predictions: np.ndarray, layers: Sequence[int], direction: str) -> "Heads":
        """predictions: (word, direction, layer, head)"""
        directions = directions_in(direction)
        flat = predictions[:, [DIRECTIONS.index(name) for name in directions]].reshape(len(predictions), -1)
        bounds = pairwise(accumulate((tree.n_words for tree in trees), initial=0))
        names = list(product(directions, layers, range(1, predictions.shape[-1] + 1)))
        return cls(names, {tree: flat[start:end] for tree, (start, end) in zip(trees, bounds, strict=True)})

    def hits(self, tree: Tree, dependent: int) -> np.ndarray:
        return self.predictions[tree][dependent] == tree.governors[dependent]


class ChosenHeads:
    """A relation's best head for each fold of items, and for each resample."""

    def __init__(self, relation: str, trees: Treebank, heads: Heads, seed: int) -> None:
        items = items_of(trees)
        self.unit = dict(zip(trees.texts, items.numbers.tolist(), strict=True))
        self._resamples = Resamples.of(items.count, seed)
        self.arcs = [(tree, i) for tree in trees.sentences for i, name in enumerate(tree.relations) if name == relation]
        hits, counts = np.zeros((items.count, len(heads.names)), np.int64), np.zeros(items.count)
        for tree, dependent in self.arcs:
            hits[self.unit[tree.words]] += heads.hits(tree, dependent)
            counts[self.unit[tree.words]] += 1
        self._elsewhere = np.array([hits[self._resamples.fold != fold].sum(0) for fold in range(FOLDS)])
        self._resampled = self._resamples.choose(hits, counts, np.arange(len(hits))).candidates

    def head_for(self, tree: Tree) -> int | None:
        """None where every head misses every arc of the other folds."""
        hits = self._elsewhere[self._resamples.fold[self.unit[tree.words]]]
        return int(hits.argmax()) if hits.any() else None

    def totals(self, trial: MovedArc, heads: Heads, baseline: int) -> Estimate:
        """(1, the head's hit before and after, the baseline's). It counts in the resamples that leave it out."""
        hits = [heads.hits(*side) for side in trial.sides]
        at_baseline = [np.full(len(heads.names), _offset(*side) == baseline) for side in trial.sides]
        by_head = np.column_stack([np.ones(len(heads.names)), *hits, *at_baseline])
        left_out = self._resamples.times[:, self.unit[trial.before.words]] == 0
        return Estimate(by_head[self.head_for(trial.before)], by_head[self._resampled] * left_out[:, None])


def score_trials(
    trials: Sequence[MovedArc],
    trees: Treebank,
    heads: Heads,
    offsets: Mapping[str, Offsets],
    candidates: Candidates,
    seed: int,
) -> dict[str, pd.DataFrame]:
    trials = [trial for trial in trials if trial.before in heads.predictions and trial.after in heads.predictions]
    choices = {
        name: ChosenHeads(name, trees, heads, seed) for name in dict.fromkeys(trial.relation for trial in trials)
    }
    scored = [(t, head) for t in trials if (head := choices[t.relation].head_for(t.before)) is not None]
    if not scored:
        raise HeadwiseError(
            f"No move in {trees.name} can be scored: the model cannot read the sentences, or no head finds any arc of "
            "the relation in the others. Use a larger treebank."
        )
    key_of = dict(zip(trees.texts, item_keys(Arcs.of(trees)), strict=True))
    arcs = pd.DataFrame([_arc_row(trial, key_of[trial.before.words], heads, head) for trial, head in scored])

    def totals(rows: pd.DataFrame) -> Estimate:
        picked = (scored[row][0] for row in rows.index)
        return reduce(add, (choices[t.relation].totals(t, heads, offsets[t.relation].most_common) for t in picked))

    names = [name for name in choices if name in set(arcs["relation"])]
    parts = {"all": arcs} | {name: arcs[arcs["relation"] == name] for name in names}
    scores = []
    for name, part in parts.items():
        by_move = {move: rows for move in MOVES if len(rows := part[part["move"] == move])}
        sums = {move: totals(rows) for move, rows in by_move.items()}
        for move, rows in by_move.items():
            scores.append({"relation": name, "move": move} | _summary(rows, sums[move]))
            if move != CONTROL and CONTROL in sums:
                excess = sums[move].map(_change) - sums[CONTROL].map(_change)
                scores[-1] |= _numbers(excess, "over_control", "over_control_")
    moved = arcs[arcs["move"] != CONTROL]
    side = np.where(moved["offset_before"] * moved["offset_after"] > 0, "same", "other")
    sides = [
        {"move": move, "side": name} | _summary(rows, totals(rows))
        for move, name in product(MOVES, ("same", "other"))
        if len(rows := moved[(moved["move"] == move) & (side == name)])
    ]
    described = [_relation_row(name, choices[name], heads, offsets[name], candidates) for name in names]
    table = pd.DataFrame(scores)
    columns = dict.fromkeys([*table.columns, "over_control", "over_control_low", "over_control_high"])
    return {
        "reorder_scores": table.reindex(columns=list(columns)),
        "reorder_sides": pd.DataFrame(sides, columns=["move", "side", *_summary(arcs[:1], totals(arcs[:1]))]),
        "reorder_relations": pd.DataFrame(described),
        "moved_arcs": arcs,
    }


def _offset(tree: Tree, dependent: int) -> int:
    return tree.governors[dependent] - 1 - dependent


def _change(totals: np.ndarray) -> np.ndarray:
    return 100 * ratio(totals[..., 2] - totals[..., 1], totals[..., 0])


def _numbers(estimate: Estimate, name: str, prefix: str = "") -> dict[str, float]:
    return {column: float(number) for column, number in estimate.columns(name, prefix).items()}


def _summary(rows: pd.DataFrame, totals: Estimate) -> dict[str, Any]:
    before, after, baseline_before, baseline_after = 100 * totals.value[1:] / len(rows)
    return (
        {"count": len(rows), "before": before, "after": after}
        | _numbers(totals.map(_change), "change")
        | {"sentences": rows["key"].nunique(), "baseline_before": baseline_before}
        | {"baseline_after": baseline_after, "baseline_change": baseline_after - baseline_before}
    )


def _arc_row(trial: MovedArc, key: str, heads: Heads, head: int) -> dict[str, Any]:
    """Positions are counted from 1."""
    before, phrase = trial.before, trial.move.phrase
    row: dict[str, Any] = {
        "sentence": before.id,
        "key": key,
        "relation": trial.relation,
        "move": trial.kind,
        **dict(zip(("direction", "layer", "head"), heads.names[head], strict=True)),
        "phrase_length": len(phrase),
    }
    starts = phrase.start, trial.move.place(phrase.start)
    for when, (tree, dependent), start in zip(("before", "after"), trial.sides, starts, strict=True):
        row |= {
            f"text_{when}": tree.written[0],
            f"hit_{when}": bool(heads.hits(tree, dependent)[head]),
            f"offset_{when}": _offset(tree, dependent),
            f"position_{when}": dependent + 1,
            f"predicted_{when}": int(heads.predictions[tree][dependent, head]),
            f"phrase_{when}": start + 1,
            f"words_{when}": json.dumps(tree.words, ensure_ascii=False),
        }
    return row


def _relation_row(
    name: str, choices: ChosenHeads, heads: Heads, offsets: Offsets, candidates: Candidates
) -> dict[str, Any]:
    """With the head's accuracy on all the relation's arcs where they stand, which is the gap that a move tests."""
    chosen = [choices.head_for(tree) for tree, _ in choices.arcs]
    hit = np.array(
        [head is not None and heads.hits(*arc)[head] for arc, head in zip(choices.arcs, chosen, strict=True)]
    )
    usual = np.array([offsets.is_usual(_offset(*arc)) for arc in choices.arcs])
    most_chosen = np.bincount([head for head in chosen if head is not None]).argmax()
    ranked = sorted(offsets.counts, key=lambda offset: (-offsets.counts[offset], abs(offset), offset))
    return {
        "relation": name,
        "count": len(hit),
        "movable": sum(len(candidates.get((name, move), ())) for move in MOVES),
        "usual_offsets": ", ".join(str(offset) for offset in ranked if offsets.is_usual(offset)),
        **dict(zip(("direction", "layer", "head"), heads.names[most_chosen], strict=True)),
        "usual_accuracy": float(100 * ratio(hit[usual].sum(), usual.sum())),
        "unusual_accuracy": float(100 * ratio(hit[~usual].sum(), (~usual).sum())),
    }
