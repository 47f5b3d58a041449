"""The model's passes: one that reads the states of some words, and many that score minimal pairs after an edit."""

import threading
from collections.abc import Hashable, Mapping, Sequence
from contextlib import nullcontext
from itertools import accumulate, product
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from headwise.models.hooks.capture import evaluating, hidden_states
from headwise.models.hooks.edits import editing_states
from headwise.models.hooks.hook_points import replaying
from headwise.models.hooks.where import Where
from headwise.models.loading.task_heads import TaskModel
from headwise.models.model import Model
from headwise.models.passes.batch_loop import run_batches, run_planned
from headwise.models.passes.batches import Batch, plan_batches
from headwise.models.passes.signals import require_finite
from headwise.models.runtime.kernels import FastLinear
from headwise.models.scoring.queries import Queries
from headwise.models.scoring.readout import Readout
from headwise.models.tokenization.pieces import Pieces
from headwise.progress import progress
from headwise.studies.features.edits import Change
from headwise.studies.features.pairs import AskedPair

Name = TypeVar("Name", bound=Hashable)
_EDITS_IN_A_BATCH = 8


class Edit(NamedTuple):
    layer: int
    """The model's depth stands for what its last layer gives, before any final norm."""
    change: Change


def mean_states(
    model: Model, texts: Sequence[Pieces], spans: Sequence[Sequence[np.ndarray]], layers: Sequence[int]
) -> np.ndarray:
    """(layer, span, unit): the mean state of each span, in order. `spans`: for each text, some sets of its pieces."""
    starts = [0, *accumulate(map(len, spans))]
    found = np.zeros((len(layers), starts[-1], model.width), np.float32)

    def read(batch: Batch) -> list[tuple[int, np.ndarray]]:
        shares = np.zeros((len(batch.ids), max(len(spans[text]) for text in batch.sentences), batch.ids.shape[1]))
        for row, text in enumerate(batch.sentences):
            for number, pieces in enumerate(spans[text]):
                shares[row, number, pieces] = 1 / len(pieces)
        weights = torch.from_numpy(shares).float().to(batch.ids.device)
        with evaluating(model.network), FastLinear():
            states = hidden_states(model.network, batch.inputs)
        means = [weights @ states[layer].float() for layer in layers]
        # Some models make their last state narrower.
        stacked = torch.stack(
            [torch.nn.functional.pad(mean, (0, model.width - mean.shape[-1])) for mean in means]
        ).cpu()
        require_finite(stacked, model)
        return [(text, stacked[:, row, : len(spans[text])].numpy()) for row, text in enumerate(batch.sentences)]

    for batch in run_batches(model, texts, read, "Reading states"):
        for text, means in batch:
            found[:, starts[text] : starts[text + 1]] = means
    return found


class PairScorer:
    """An edited run starts at the edited layer, from the kept states of a few pairs. Several edits share a batch."""

    def __init__(self, task_model: TaskModel) -> None:
        self._model, self._readout = task_model.model, Readout.checked(task_model, None)
        self._this_lane = threading.local()

    def __call__(
        self, pairs: Sequence[AskedPair], edits: Mapping[Name, Edit], description: str
    ) -> tuple[np.ndarray, dict[Name, np.ndarray]]:
        """The log-probabilities (pair, good or bad form) without any edit, and after each."""
        model, texts = self._model, [pair.pieces for pair in pairs]
        groups = plan_batches(model, texts, self._readout.budget // (_EDITS_IN_A_BATCH if edits else 1))
        layers = {edit.layer for edit in edits.values()} - {model.depth}
        scores = np.empty((1 + len(edits), len(pairs), 2))

        def work(group: list[int]) -> tuple[list[int], np.ndarray]:
            return group, self._score_group([pairs[index] for index in group], list(edits.values()))

        with (
            editing_states(model.network, self._apply, layers) if layers else nullcontext(),
            progress(description, len(pairs), "pairs") as bar,
        ):
            for parts in run_planned(model, groups, work):
                for group, found in parts:
                    scores[:, group] = found
                    bar.update(len(group))
        return scores[0], dict(zip(edits, scores[1:], strict=True))

    def _apply(self, states: Tensor, where: Where) -> None:
        if (shift := self._this_lane.shifts.get(where.layer)) is not None:
            states += shift.to(states)

    def _score_group(self, pairs: Sequence[AskedPair], edits: Sequence[Edit]) -> np.ndarray:
        model, width, kept = self._model, max(len(pair.pieces) for pair in pairs), list[Any]()
        scores = np.full((1 + len(edits), len(pairs), 2), np.nan)
        scores[0] = self._run(pairs, width, {}, kept)
        step = max(1, self._readout.budget // width)
        for layer in sorted({edit.layer for edit in edits}):
            if layer == model.depth and not kept:
                continue  # the output of its last layer cannot be reached
            numbers = [number for number, edit in enumerate(edits) if edit.layer == layer]
            wanted = np.array(list(product(numbers, range(len(pairs)))))
            for start in range(0, len(wanted), step):
                of_edit, of_pair = wanted[start : start + step].T
                rows, shifts = [pairs[at] for at in of_pair], np.zeros((len(of_pair), width, model.width), np.float32)
                for number, pair, shift in zip(of_edit, rows, shifts, strict=True):
                    edits[number].change(pair, shift)
                added = torch.from_numpy(shifts).to(model.device)  # before the pass, so that a GPU never waits in it
                below = [_rows_of(kept[layer - 1], of_pair, len(pairs))] * layer if kept and layer else []
                if layer == model.depth:
                    _first(below[-1]).add_(added.to(_first(below[-1])))
                scores[1 + of_edit, of_pair] = self._run(
                    rows, width, {layer: added} if layer < model.depth else {}, below
                )
        return scores

    def _run(
        self, pairs: Sequence[AskedPair], width: int, shifts: Mapping[int, Tensor], outputs: list[Any]
    ) -> np.ndarray:
        """The first layers give `outputs` instead of running. The other layers' are added to it."""
        model, lengths = self._model, np.array([len(pair.pieces) for pair in pairs])
        ids = np.full((len(pairs), width), model.pad_id)
        for row, pair in zip(ids, pairs, strict=True):
            row[: len(pair.pieces)] = pair.pieces.ids
        places, forms = np.repeat([pair.place for pair in pairs], 2), np.ravel([pair.forms for pair in pairs])
        queries = Queries(ids, np.arange(len(pairs)).repeat(2), places, forms, np.arange(len(forms)), lengths)
        self._this_lane.shifts = shifts
        with replaying(model.network, outputs, model.abilities.layers) if model.abilities.signals else nullcontext():
            return self._readout(queries)[0].reshape(-1, 2)


def _rows_of(output: Any, rows: np.ndarray, n_rows: int) -> Any:
    """A layer's output for a batch that repeats the rows of an earlier one."""
    if isinstance(output, tuple | list):
        return type(output)(_rows_of(part, rows, n_rows) for part in output)
    if isinstance(output, Tensor) and output.shape[:1] == (n_rows,):
        return output[torch.from_numpy(rows).to(output.device)]
    return output


def _first(output: Any) -> Tensor:
    return output if isinstance(output, Tensor) else output[0]
