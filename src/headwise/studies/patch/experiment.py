"""What is patched. A change is that of the measure on the other context, when a part is taken from the context."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from headwise.models.batches import pieces_per_batch, plan_batches
from headwise.models.halving import run_planned
from headwise.models.patching.blocks import Blocks
from headwise.models.patching.patcher import HeadOutputs, Patcher
from headwise.models.signals import require_finite
from headwise.models.sites import find_sites
from headwise.models.task_heads import TaskModel
from headwise.progress import progress
from headwise.stats.random_heads import as_many_others
from headwise.studies.patch.items import Item
from headwise.studies.patch.plan import REGIONS, Condition, Estimated, Plan

_SMALLER_BATCHES = 3
"""A batch keeps every layer's activations and gradients, and a few dozen contrasts must fill all the cores."""


class Experiment:
    def __init__(self, task_model: TaskModel, *, states: bool = True) -> None:
        self._task_model, self._model, self._states = task_model, task_model.model, states
        find_sites(self._model.network)
        self._blocks = Blocks.of(self._model)
        self._states_hold_all = True

    def estimate(self, items: Sequence[Item]) -> Estimated:
        def measure(patcher: Patcher, _: list[int]) -> Tensor:
            return torch.column_stack([patcher.measure, patcher.other_measure, patcher.estimates().flatten(1)])

        found, abilities = self._by_item(items, measure, "Estimating"), self._model.abilities
        return Estimated(found[:, 0], found[:, 1], found[:, 2:].reshape(-1, abilities.layers, abilities.heads))

    def patch(
        self, items: Sequence[Item], plan: Plan, seed: int, *, only_heads: bool = False
    ) -> dict[Condition, np.ndarray]:
        """Each condition's change for each item. Every item has random heads of its own."""
        owner = np.repeat(np.arange(len(items)), [len(item.rows) for item in items])
        lots = np.stack([np.random.default_rng([seed, int(item.key, 16)]).random(plan.shape) for item in items])
        rows, conditions = [row for item in items for row in item.rows], dict[Condition, None]()
        if self._states and not only_heads:
            with torch.inference_mode(False):
                self._states_hold_all = Patcher(self._task_model, self._blocks, rows[:1]).states_hold_all()
        regions = REGIONS if self._states and self._states_hold_all else ()

        def runs(patcher: Patcher, batch: list[int]) -> Iterator[tuple[Condition, Tensor]]:
            yield from _single_heads(patcher, plan)
            for (choice, count), heads in plan.sets.items():
                yield ("together", choice, count), patcher.heads(plan.mask(heads))
                yield ("random", choice, count), patcher.heads(as_many_others(plan.mask(heads)[0], lots[owner[batch]]))
            for region in regions:
                pieces = [rows[at].regions()[region] & items[owner[at]].has(region) for at in batch]
                for layer in range(len(self._blocks.layers)):
                    # Before the first layer, only the cue differs.
                    differs = any(map(np.any, pieces)) and (layer > 0 or region == "cue")
                    yield ("layer", region, layer), patcher.state(layer, pieces) if differs else patcher.other_measure
            for place, layer in enumerate(self._model.abilities.layer_numbers):
                heads = list(range(place * plan.shape[1], (place + 1) * plan.shape[1]))
                yield ("layer", "attention", layer), patcher.heads(plan.mask(heads))
            for layer in self._blocks.feed_forward if self._states else ():
                yield ("layer", "feed_forward", layer), patcher.feed_forward(layer)

        def measure(patcher: Patcher, batch: list[int]) -> Tensor:
            measures = dict(_single_heads(patcher, plan) if only_heads else runs(patcher, batch))
            conditions.update(dict.fromkeys(measures))  # alike in every batch
            return torch.stack(list(measures.values()), dim=1) - patcher.other_measure[:, None]

        changes = self._by_item(items, measure, "Patching")
        return dict(zip(conditions, changes.T, strict=True))

    def caveats(self, items: Sequence[Item]) -> Iterator[str]:
        if not self._states:
            return
        if not self._states_hold_all:
            yield "The layers' states are not patched: in this model, what enters a layer is not all that it goes on."
        elif together := sum(not item.is_apart for item in items):
            yield (
                f"In {together:,} of the {len(items):,} scored contrasts the cue is the last piece before the answer. "
                "They are left out where the cue's place is set against the answer's."
            )
        if unknown := self._model.depth - len(self._blocks.feed_forward):
            yield f"In {unknown:,} layer(s), headwise finds no single feed-forward block to patch."

    def _by_item(
        self, items: Sequence[Item], measure: Callable[[Patcher, list[int]], Tensor], title: str
    ) -> np.ndarray:
        """(item, …): the sum over its rows."""
        rows = [row for item in items for row in item.rows]
        half = max(len(row.context) for row in rows) * math.ceil(len(rows) / 2)
        budget = min(pieces_per_batch(self._model) // _SMALLER_BATCHES, half)

        def work(batch: list[int]) -> tuple[list[int], Tensor]:
            with torch.inference_mode(False):
                return batch, measure(Patcher(self._task_model, self._blocks, [rows[at] for at in batch]), batch).cpu()

        by_row: dict[int, np.ndarray] = {}
        outcomes = run_planned(self._model, plan_batches(self._model, [row.context for row in rows], budget), work)
        with closing(outcomes), progress(title, len(rows), "inputs") as bar:
            for batch, values in chain.from_iterable(outcomes):
                require_finite(values, self._model)
                by_row |= zip(batch, values.double().numpy(), strict=True)
                bar.update(len(batch))
        starts = np.cumsum([0, *(len(item.rows) for item in items[:-1])])
        return np.add.reduceat(np.stack([by_row[at] for at in range(len(rows))]), starts)


def _single_heads(patcher: Patcher, plan: Plan) -> Iterator[tuple[Condition, Tensor]]:
    """A connection from A to a later B: patch A, record B's output, and then patch B alone with that."""
    for head in plan.exact:
        later = [to for to in plan.connected if head in plan.connected and to // plan.shape[1] > head // plan.shape[1]]
        recorded: HeadOutputs = {}
        yield ("head", head, head), patcher.heads(plan.mask([head]), record=recorded if later else None)
        for to in later:
            yield ("connection", head, to), patcher.heads(plan.mask([to]), source=recorded)
