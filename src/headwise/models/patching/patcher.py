"""One batch of rows, and any number of patched runs on it."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import count
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from headwise.models.hooks.capture import evaluating
from headwise.models.hooks.hook_points import copied, editing, find_sites, replaying
from headwise.models.loading.task_heads import TaskModel
from headwise.models.patching.blocks import Blocks
from headwise.models.patching.counterparts import UNMATCHED
from headwise.models.patching.rows import PatchingRow
from headwise.models.runtime.kernels import FastLinear
from headwise.models.runtime.lanes import hooked

HeadOutputs = dict[int, Tensor]
"""By a layer's place among those with attention: (row, piece, head, head size)."""
Site = tuple[str, int, int]
"""What is read or patched under mean patching: `heads`, `feed_forward` or a region of the state; the layer; and which
of the layer's calls to that part it is."""
Means = Mapping[Site, Tensor]
"""For each row, one vector at each site."""


def attribution_patching(own: Tensor, patched: Tensor, gradient: Tensor) -> Tensor:
    """(patched − own) · ∂ logit difference / ∂ own: how far patching a head's output would move the logit difference,
    were the rest of the model linear (Syed et al. 2023).

    Each argument is (row, piece, head, head size). The result is (row, head).
    """
    return (gradient * (patched - own).float()).sum((1, 3))


@dataclass(frozen=True)
class _Side:
    """A batch's contexts, or its other contexts, and where their answers are read."""

    inputs: Mapping[str, Tensor]
    row: Tensor
    place: Tensor
    of_query: Tensor
    """(row, target): an index into `row` and `place`."""


class Patcher:
    """Every run gives each row's logit difference, on the device. Layers below a patch are not run again.

    What is patched in comes from the run on each row's context, and goes to every piece that has a counterpart there.
    With `means` it comes from those, and heads and feed-forward blocks are patched only at the answer's position.
    """

    def __init__(
        self, task_model: TaskModel, blocks: Blocks, rows: Sequence[PatchingRow], means: Means | None = None
    ) -> None:
        self._network, self._model, self._blocks = task_model.network, task_model.model, blocks
        self._sites, self._rows, self._means = find_sites(self._model.network), rows, means
        self._width, most = max(len(row.other_ids) for row in rows), max(len(row.place) for row in rows)
        self._target, self._sign = (self._padded([getattr(row, x) for row in rows], most) for x in ("target", "sign"))
        context = self._side([row.context.ids for row in rows], [np.resize(row.place, most) for row in rows])
        self._other = self._side([row.other_ids for row in rows], [np.resize(row.other_place, most) for row in rows])
        self._counterparts = None
        if any(row.realignment for row in rows):
            self._counterparts = self._padded([row.counterparts for row in rows], self._width, UNMATCHED)

        self._heads: HeadOutputs = {}
        self._states: dict[int, Tensor] = {}
        self._feed_forward: defaultdict[int, list[Any]] = defaultdict(list)
        self._layer_outputs: list[Any] = []
        if means is not None:
            self.other_logit_difference = self._run(self._other, self._replaying(self._layer_outputs))
            self.logit_difference = -self.other_logit_difference  # a full reversal of the model's preference
        elif all(np.array_equal(row.context.ids, row.other_ids) for row in rows):
            self.logit_difference = self.other_logit_difference = self._run_keeping(context)
        else:
            self.other_logit_difference = self._run(self._other, self._replaying(self._layer_outputs))
            self.logit_difference = self._run_keeping(context)

    @cached_property
    def _at_answer(self) -> Tensor:
        return self._region("answer")

    def activations(self, *, states: bool, feed_forward: bool) -> dict[Site, Tensor]:
        """Of the run on the contexts, as the material for `Means`. A region's pieces are averaged."""

        def mean_at(where: Tensor, values: Tensor) -> Tensor:
            weights = where.to(values.device)[..., None].float()
            return (self._by_piece(values).float() * weights).sum(1) / weights.sum(1).clamp_min(1)

        found = {("heads", at, 0): mean_at(self._at_answer, heads.flatten(-2)) for at, heads in self._heads.items()}
        for region in ("cue", "between", "answer") if states else ():
            where = self._region(region)
            found |= {(region, layer, 0): mean_at(where, state) for layer, state in self._states.items()}
        for layer, outputs in self._feed_forward.items() if feed_forward else ():
            for call, output in enumerate(outputs):
                found["feed_forward", layer, call] = mean_at(self._at_answer, _first(output))
        return found

    def estimates(self) -> Tensor:
        """(row, layer, head): the `attribution_patching` of every head, from one backward pass."""
        nudges, own = {}, {}

        def nudge(layer: int, outputs: Tensor) -> Tensor:
            own[layer], nudges[layer] = outputs.detach(), torch.zeros_like(outputs, requires_grad=True)
            return outputs + nudges[layer]

        with evaluating(self._network), torch.enable_grad(), editing(self._model.network, self._sites, nudge):
            # Asked for the nudges alone, autograd leaves the weights' own gradients as they are.
            gradients = torch.autograd.grad(self._logit_difference(self._other).sum(), list(nudges.values()))
        by_layer = []
        for layer, gradient in zip(nudges, gradients, strict=True):
            patched = self._patched_heads(layer, own[layer], self._means)
            by_layer.append(attribution_patching(own[layer], patched, gradient).to(self._model.device))
        return torch.stack(by_layer, dim=1)

    def heads(
        self,
        chosen: np.ndarray,
        source: HeadOutputs | None = None,
        record: HeadOutputs | None = None,
        means: Means | None = None,
    ) -> Tensor:
        """`chosen`: (row or 1, layer, head). `source`, or other `means`, stand in for what is usually patched in."""
        layers, where = np.flatnonzero(chosen.any((0, 2))).tolist(), self._on_device(chosen)
        if not layers:
            return self.other_logit_difference

        def patch(layer: int, outputs: Tensor) -> Tensor:
            if layer not in layers:
                return outputs
            patched = source[layer] if source else self._patched_heads(layer, outputs, means or self._means)
            return torch.where(where[:, None, layer, :, None].to(outputs.device), patched, outputs)

        recording = [] if record is None else [self._recording(record)]
        patching = editing(self._model.network, self._sites, patch)
        return self._patched(self._sites.layer_numbers[layers[0]], patching, *recording)

    def state(self, layer: int, pieces: Sequence[np.ndarray], mean: Tensor | None = None) -> Tensor:
        """What leaves that layer, at these pieces of each row. Layer 0 is the embeddings."""
        where = self._padded(pieces, self._width).bool()

        def patch(number: int, state: Tensor) -> Tensor:
            if number != layer:
                return state
            if mean is not None:
                return self._with_mean(state, mean, where)
            return torch.where(where[..., None].to(state.device), self._states[layer], state)

        return self._patched(layer + 1 if layer else 0, self._in_layers(patch, lambda _, output: output))

    def region(self, layer: int, name: str, chosen: np.ndarray, means: Means | None = None) -> Tensor:
        """The layer's state at the cue, the answer or between them, in the `chosen` rows."""
        pieces = [row.regions()[name] & is_chosen for row, is_chosen in zip(self._rows, chosen, strict=True)]
        means = means or self._means
        return self.state(layer, pieces, means[name, layer, 0] if means else None)

    def states_hold_all(self) -> bool:
        """Whether a layer's whole state restores the logit difference. It does not where later layers read the pieces
        again, as in Gemma 3n, or where a layer's module is not given the whole state, as in XLM."""
        everywhere, last = [np.ones(self._width)] * len(self._rows), max(0, len(self._blocks.layers) - 1)
        restored = torch.stack([self.state(layer, everywhere) for layer in {0, min(1, last), last}])
        return bool(((restored - self.logit_difference).abs() < 1e-3).all())

    def feed_forward(self, layer: int, means: Means | None = None) -> Tensor:
        calls, means = count(), means or self._means

        def patch(number: int, output: Any) -> Any:
            if number != layer:
                return output
            if means is not None:
                patched = self._with_mean(_first(output), means["feed_forward", layer, next(calls)], self._at_answer)
            elif self._counterparts is None:
                return copied(self._feed_forward[layer][next(calls)])
            else:
                patched = self._realigned(_first(output), _first(self._feed_forward[layer][next(calls)]))
            return patched if isinstance(output, Tensor) else (patched, *output[1:])

        return self._patched(layer, self._in_layers(lambda _, state: state, patch))

    def _patched_heads(self, layer: int, outputs: Tensor, means: Means | None) -> Tensor:
        """The layer's outputs, were all of its heads patched."""
        if means is None:
            return self._realigned(outputs.flatten(-2), self._heads[layer].flatten(-2)).view_as(outputs)
        return self._with_mean(outputs.flatten(-2), means["heads", layer, 0], self._at_answer).view_as(outputs)

    def _realigned(self, own: Tensor, in_context: Tensor) -> Tensor:
        """For each piece of the other context, its counterpart's values, or its `own` if it has none."""
        if self._counterparts is None:
            return in_context
        places = self._counterparts.to(own.device)[..., None]
        by_piece = in_context.reshape(len(self._rows), -1, own.shape[-1])
        moved = by_piece.take_along_dim(places.clamp_min(0), dim=1)
        return torch.where(places == UNMATCHED, self._by_piece(own), moved).reshape(own.shape)

    def _with_mean(self, values: Tensor, mean: Tensor, where: Tensor) -> Tensor:
        patched = torch.where(where[..., None].to(values.device), mean[:, None].to(values), self._by_piece(values))
        return patched.reshape(values.shape)

    def _by_piece(self, values: Tensor) -> Tensor:
        """Some feed-forward blocks take all the batch's pieces along one axis."""
        return values.reshape(len(self._rows), self._width, values.shape[-1])

    def _region(self, name: str) -> Tensor:
        return self._padded([row.regions()[name] for row in self._rows], self._width).bool()

    def _run_keeping(self, side: _Side) -> Tensor:
        return self._run(side, self._recording(self._heads), self._in_layers(self._keep_state, self._keep_output))

    def _patched(self, first_layer: int, *changes: AbstractContextManager) -> Tensor:
        below = self._layer_outputs[: max(0, first_layer - 1)]
        return self._run(self._other, *changes, self._replaying(below))

    def _replaying(self, outputs: list[Any]) -> AbstractContextManager:
        return replaying(self._model.network, outputs, len(self._sites.projections))

    def _recording(self, into: HeadOutputs) -> AbstractContextManager:
        return editing(self._model.network, self._sites, lambda layer, outputs: into.setdefault(layer, outputs).clone())

    def _keep_state(self, layer: int, state: Tensor) -> Tensor:
        self._states.setdefault(layer, state.clone())
        return state

    def _keep_output(self, layer: int, output: Any) -> Any:
        self._feed_forward[layer].append(copied(output))
        return output

    def _in_layers(self, on_state: Callable[[int, Tensor], Tensor], on_output: Callable[[int, Any], Any]) -> ExitStack:
        """Hooks on each layer's state and each feed-forward output. A layer is known by the count of those begun."""
        begun, stack = 0, ExitStack()

        def enter(_: nn.Module, args: tuple) -> tuple:
            nonlocal begun
            begun += 1
            return (on_state(begun - 1, args[0]), *args[1:]) if begun > 1 else args

        # Layer 0 is patched at the pieces' embeddings, since some models read those again after their first layer.
        embeddings = self._model.network.get_input_embeddings()
        stack.enter_context(hooked(embeddings, lambda _, __, output: on_state(0, output), after=True))
        for layer in set(self._blocks.layers):
            stack.enter_context(hooked(layer, enter))
        for part in set(self._blocks.feed_forward.values()):
            stack.enter_context(hooked(part, lambda _, __, output: on_output(begun, output), after=True))
        return stack

    def _run(self, side: _Side, *changes: AbstractContextManager) -> Tensor:
        with ExitStack() as stack:
            for change in (*changes, evaluating(self._network)):
                stack.enter_context(change)
            return self._logit_difference(side)

    def _logit_difference(self, side: _Side) -> Tensor:
        narrowed = list[bool]()

        def at_places(values: Tensor) -> Tensor:
            return values[side.row.to(values.device), side.place.to(values.device)]

        def narrow(_: nn.Module, args: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
            narrowed.append(True)
            return at_places(args[0])[None], *args[1:]

        with hooked(self._network.get_output_embeddings() or nn.Identity(), narrow), FastLinear():
            logits = self._network(**side.inputs, return_dict=True).logits
        log_probs = (logits[0] if narrowed else at_places(logits)).float().log_softmax(-1).to(self._model.device)
        return (log_probs[side.of_query, self._target] * self._sign).sum(1)

    def _side(self, ids: Sequence[np.ndarray], places: Sequence[np.ndarray]) -> _Side:
        width = max(map(len, ids))
        inputs = {
            "input_ids": self._padded(ids, width, self._model.pad_id),
            "attention_mask": self._padded([np.ones(len(row)) for row in ids], width),
        }
        asked = [(number, place) for number, of_row in enumerate(places) for place in of_row]
        distinct, of_query = np.unique(asked, axis=0, return_inverse=True)
        return _Side(inputs, *map(self._on_device, (*distinct.T, of_query.reshape(len(ids), -1))))

    def _padded(self, rows: Sequence[np.ndarray], width: int, filler: int = 0) -> Tensor:
        pad = partial(np.pad, constant_values=filler)
        return self._on_device(np.stack([pad(row.astype(np.int64), (0, width - len(row))) for row in rows]))

    def _on_device(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(values)).to(self._model.device)


def _first(output: Any) -> Tensor:
    """A mixture of experts also returns its router's scores."""
    return output if isinstance(output, Tensor) else output[0]
