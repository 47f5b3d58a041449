"""One batch of rows, and any number of patched runs on it."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from headwise.errors import is_out_of_memory
from headwise.models.hooks.capture import evaluating
from headwise.models.hooks.hook_points import editing, find_sites, replaying
from headwise.models.patching.blocks import Blocks
from headwise.models.patching.counterparts import UNMATCHED
from headwise.models.patching.rows import PatchingRow
from headwise.models.runtime.float32 import is_half
from headwise.models.runtime.lanes import hooked
from headwise.models.scoring.products import KeptProducts, Places
from headwise.models.scoring.readout import LastProduct, Readout

HeadOutputs = dict[int, Tensor]
"""By a layer's place among those with attention: (row, piece, head, head size)."""
Site = tuple[str, int, int]
"""What is read or patched under mean patching: `heads`, `feed_forward` or a region of the state; the layer; and which
of the layer's calls to that part it is."""
Means = Mapping[Site, Tensor]
"""For each row, one vector at each site."""
Change = Callable[[int, Tensor], Tensor]
"""From a layer and its values in one run to new ones. It leaves those that it gets as they are."""
_SAME = 1e-3
"""Logit differences that are closer than this, in nats."""


def attribution_patching(own: Tensor, patched: Tensor, gradient: Tensor) -> Tensor:
    """(patched − own) · ∂ logit difference / ∂ own: how far patching a head's output would move the logit difference,
    were the rest of the model linear (Syed et al. 2023).

    Each argument is (row, piece, head, head size). The result is (row, head).
    """
    return (gradient * (patched - own).float()).sum((1, 3))


def _unchanged(_: int, values: Tensor) -> Tensor:
    return values


@dataclass(frozen=True)
class Patch:
    """What one run changes."""

    first_layer: int
    """The first that has to run again, from 1. It is 0 where the embeddings change."""
    heads: Change = _unchanged
    state: Change = _unchanged
    feed_forward: Change = _unchanged


UNPATCHED = Patch(0)


class Estimates(NamedTuple):
    logit_difference: Tensor
    other_logit_difference: Tensor
    by_head: Tensor
    """(row, layer, head)"""


@dataclass(frozen=True)
class _Side:
    """A batch's contexts, or its other contexts, and where their answers are read."""

    inputs: Mapping[str, Tensor]
    asked: Places
    of_query: Tensor
    """(row, target): an index into what is `asked`."""
    target: Tensor
    sign: Tensor


class Patcher:
    """Makes patches, and runs them. Layers below a patch are not run again, and above it only the pieces that it has
    changed go through the linear layers.

    What is patched in comes from the run on each row's context, and goes to every piece that has a counterpart there.
    With `means` it comes from those, and heads and feed-forward blocks are patched only at the answer's position.
    """

    def __init__(
        self, readout: Readout, blocks: Blocks, rows: Sequence[PatchingRow], means: Means | None = None
    ) -> None:
        self._readout, self._blocks = readout, blocks
        self._network, self._model = readout.task_model.network, readout.task_model.model
        self._sites, self._rows, self._means = find_sites(self._model.network), rows, means
        self._width = max(len(row.other_ids) for row in rows)
        # Where the signs add up to 0 at every place, so do the softmax's denominators.
        self._targets_suffice = not any(np.bincount(row.place, row.sign).any() for row in rows)
        context, self._other = self._side(rows, other=False), self._side(rows, other=True)
        self._counterparts = None
        if any(row.realignment for row in rows):
            self._counterparts = self._padded([row.counterparts for row in rows], self._width, UNMATCHED)

        self._heads: HeadOutputs = {}
        self._states: dict[int, Tensor] = {}
        self._feed_forward: defaultdict[int, list[Tensor]] = defaultdict(list)
        self._layer_outputs: list[Any] = []
        self._kept = KeptProducts(self._network)
        self._unpatched = self._run_both(context) if means is None else None

    def _logit_differences(self) -> tuple[Tensor, Tensor]:
        """Under mean patching the first is a full reversal of the model's preference, and only patches need the run."""
        if self._unpatched is None:
            other = self._run_other()
            self._unpatched = -other, other
        return self._unpatched

    def _run_both(self, context: _Side) -> tuple[Tensor, Tensor]:
        if all(np.array_equal(row.context.ids, row.other_ids) for row in self._rows):
            both = self._run_keeping(context)
            return both, both
        other = self._run_other()
        return self._run_keeping(context), other

    def _run_other(self) -> Tensor:
        return self._run(self._other, self._replaying(self._layer_outputs))

    @property
    def logit_difference(self) -> Tensor:
        return self._logit_differences()[0]

    @property
    def other_logit_difference(self) -> Tensor:
        return self._logit_differences()[1]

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
                found["feed_forward", layer, call] = mean_at(self._at_answer, output)
        return found

    def estimates(self) -> Estimates:
        """The `attribution_patching` of every head, from one backward pass."""
        nudges, own = {}, {}

        def nudge(layer: int, outputs: Tensor) -> Tensor:
            own[layer], nudges[layer] = outputs.detach(), torch.zeros_like(outputs, requires_grad=True)
            return outputs + nudges[layer]

        # The zeros that stand in for a piece that is left out may have no gradient, as under a square root.
        whole = replace(self._other, asked=replace(self._other.asked, needed=None, needed_at_end=None))
        with evaluating(self._network), torch.enable_grad(), editing(self._model.network, self._sites, nudge):
            # Places for the nudges alone, autograd leaves the weights' own gradients as they are.
            other = self._logit_difference(whole, None)
            gradients = torch.autograd.grad(other.sum(), list(nudges.values()))
        by_layer = []
        for layer, gradient in zip(nudges, gradients, strict=True):
            patched = self._patched_heads(layer, own[layer], self._means)
            by_layer.append(attribution_patching(own[layer], patched, gradient).to(self._model.device))
        unpatched = self._unpatched or (-other.detach(), other.detach())
        return Estimates(*unpatched, torch.stack(by_layer, dim=1))

    def run(self, patches: Sequence[Patch], at_once: int = 1) -> list[Tensor]:
        """For each patch, each row's logit difference, on the device. Those that begin at about one layer share a pass.

        A patch can be run once. See `can_run_together` before more than one `at_once`.
        """
        found = [self.other_logit_difference] * len(patches)
        order = [at for at, patch in enumerate(patches) if patch is not UNPATCHED]
        order.sort(key=lambda at: patches[at].first_layer)
        for start in range(0, len(order), at_once):
            group = order[start : start + at_once]
            for at, of_patch in zip(group, self._run_together([patches[at] for at in group]), strict=True):
                found[at] = of_patch
        return found

    def can_run_together(self) -> bool:
        """Whether patches give in one pass what they give apart. In half precision, a batch's size shows too much."""
        if is_half(self._network):
            return False
        layers = np.eye(len(self._sites.projections), dtype=bool)[:, None, :, None].repeat(self._sites.heads, axis=3)

        def some_patches() -> list[Patch]:
            feed_forward = map(self.feed_forward, list(self._blocks.feed_forward)[-1:])
            return [*map(self.heads, layers[-2:]), *feed_forward]

        apart = torch.stack(self.run(some_patches()))
        try:
            together = torch.stack(self.run(some_patches(), len(apart)))
        except (TypeError, ValueError, LookupError, RuntimeError) as error:
            if is_out_of_memory(error):
                raise
            return False
        return bool(((together - apart).abs() < _SAME).all())

    def heads(
        self,
        chosen: np.ndarray,
        source: HeadOutputs | None = None,
        record: HeadOutputs | None = None,
        means: Means | None = None,
    ) -> Patch:
        """`chosen`: (row or 1, layer, head). `source`, or other `means`, stand in for what is usually patched in.

        The run puts the later layers' outputs in `record`.
        """
        layers, where = np.flatnonzero(chosen.any((0, 2))).tolist(), self._on_device(chosen)
        if not layers:
            return UNPATCHED

        def patch(layer: int, outputs: Tensor) -> Tensor:
            if record is not None and layer > layers[-1]:
                record[layer] = outputs.clone()
            if layer not in layers:
                return outputs
            patched = source[layer] if source else self._patched_heads(layer, outputs, means or self._means)
            return torch.where(where[:, None, layer, :, None].to(outputs.device), patched, outputs)

        return Patch(self._sites.layer_numbers[layers[0]], heads=patch)

    def state(self, layer: int, pieces: Sequence[np.ndarray], mean: Tensor | None = None) -> Patch:
        """What leaves that layer, at these pieces of each row. Layer 0 is the embeddings."""
        where = self._padded(pieces, self._width).bool()

        def patch(number: int, state: Tensor) -> Tensor:
            if number != layer:
                return state
            if mean is not None:
                return self._with_mean(state, mean, where)
            return torch.where(where[..., None].to(state.device), self._states[layer], state)

        return Patch(layer + 1 if layer else 0, state=patch)

    def region(self, layer: int, name: str, chosen: np.ndarray, means: Means | None = None) -> Patch:
        """The layer's state at the cue, the answer or between them, in the `chosen` rows."""
        pieces = [row.regions()[name] & is_chosen for row, is_chosen in zip(self._rows, chosen, strict=True)]
        means = means or self._means
        return self.state(layer, pieces, means[name, layer, 0] if means else None)

    def states_hold_all(self) -> bool:
        """Whether a layer's whole state restores the logit difference. It does not where later layers read the pieces
        again, as in Gemma 3n, or where a layer's module is not given the whole state, as in XLM."""
        everywhere, last = [np.ones(self._width)] * len(self._rows), max(0, len(self._blocks.layers) - 1)
        restored = torch.stack(self.run([self.state(layer, everywhere) for layer in {0, min(1, last), last}]))
        return bool(((restored - self.logit_difference).abs() < _SAME).all())

    def feed_forward(self, layer: int, means: Means | None = None) -> Patch:
        calls, means = count(), means or self._means

        def patch(number: int, output: Tensor) -> Tensor:
            if number != layer:
                return output
            if means is not None:
                return self._with_mean(output, means["feed_forward", layer, next(calls)], self._at_answer)
            return self._realigned(output, self._feed_forward[layer][next(calls)]).clone()

        return Patch(layer, feed_forward=patch)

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
        keeping_heads = editing(self._model.network, self._sites, self._keep_heads)
        return self._run(side, keeping_heads, self._in_layers(self._keep_state, self._keep_output))

    def _run_together(self, patches: Sequence[Patch]) -> Sequence[Tensor]:
        """The batch holds all the rows once for each patch."""
        times, below = len(patches), max(0, min(patch.first_layer for patch in patches) - 1)
        side = self._other if times == 1 else self._side([*self._rows] * times, other=True)
        heads, state, feed_forward = (
            partial(_each_in_its_rows, [getattr(patch, part) for patch in patches])
            for part in ("heads", "state", "feed_forward")
        )
        changes = editing(self._model.network, self._sites, heads), self._in_layers(state, feed_forward)
        return self._run(side, *changes, self._replaying(self._layer_outputs[:below], times)).chunk(times)

    def _replaying(self, outputs: list[Any], times: int = 1) -> AbstractContextManager:
        return replaying(self._model.network, outputs, len(self._sites.projections), times)

    def _keep_heads(self, layer: int, outputs: Tensor) -> Tensor:
        self._heads.setdefault(layer, outputs.clone())
        return outputs

    def _keep_state(self, layer: int, state: Tensor) -> Tensor:
        self._states.setdefault(layer, state.clone())
        return state

    def _keep_output(self, layer: int, output: Tensor) -> Tensor:
        self._feed_forward[layer].append(output.clone())
        return output

    def _in_layers(self, on_state: Change, on_output: Change) -> ExitStack:
        """Hooks on each layer's state and each feed-forward output. A layer is known by the count of those begun."""
        begun, stack = 0, ExitStack()

        def enter(_: nn.Module, args: tuple) -> tuple:
            nonlocal begun
            begun += 1
            return (on_state(begun - 1, args[0]), *args[1:]) if begun > 1 else args

        def leave(_: nn.Module, __: tuple, output: Any) -> Any:
            if isinstance(output, Tensor):
                return on_output(begun, output)
            return on_output(begun, output[0]), *output[1:]  # a mixture of experts also returns its router's scores

        # Layer 0 is patched at the pieces' embeddings, since some models read those again after their first layer.
        embeddings = self._model.network.get_input_embeddings()
        stack.enter_context(hooked(embeddings, lambda _, __, output: on_state(0, output), after=True))
        for layer in set(self._blocks.layers):
            stack.enter_context(hooked(layer, enter))
        for part in set(self._blocks.feed_forward.values()):
            stack.enter_context(hooked(part, leave, after=True))
        return stack

    def _run(self, side: _Side, *changes: AbstractContextManager) -> Tensor:
        with ExitStack() as stack:
            for change in (*changes, evaluating(self._network)):
                stack.enter_context(change)
            return self._logit_difference(side, self._kept)

    def _logit_difference(self, side: _Side, kept: KeptProducts | None) -> Tensor:
        logits = self._readout.logits(side.inputs, side.asked, kept)
        if isinstance(logits, LastProduct):
            if self._targets_suffice:
                return (logits.at(side.of_query, side.target).to(self._model.device) * side.sign).sum(1)
            logits = torch.cat(list(logits.chunks()), dim=1)
        log_probs = logits.float().log_softmax(-1).to(self._model.device)
        return (log_probs[side.of_query, side.target] * side.sign).sum(1)

    def _side(self, rows: Sequence[PatchingRow], *, other: bool) -> _Side:
        ids = [row.other_ids if other else row.context.ids for row in rows]
        width, most = max(map(len, ids)), max(len(row.place) for row in rows)
        places = [np.resize(row.other_place if other else row.place, most) for row in rows]
        inputs = {
            "input_ids": self._padded(ids, width, self._model.pad_id),
            "attention_mask": self._padded([np.ones(len(row)) for row in ids], width),
        }
        queries = [(number, place) for number, of_row in enumerate(places) for place in of_row]
        distinct, of_query = np.unique(queries, axis=0, return_inverse=True)
        asked = self._readout.asking((len(ids), width), np.array([len(row) for row in ids]), *distinct.T)
        target, sign = (self._padded([getattr(row, name) for row in rows], most) for name in ("target", "sign"))
        return _Side(inputs, asked, self._on_device(of_query.reshape(len(ids), -1)), target, sign)

    def _padded(self, rows: Sequence[np.ndarray], width: int, filler: int = 0) -> Tensor:
        pad = partial(np.pad, constant_values=filler)
        return self._on_device(np.stack([pad(row.astype(np.int64), (0, width - len(row))) for row in rows]))

    def _on_device(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(values)).to(self._model.device)


def _each_in_its_rows(changes: Sequence[Change], layer: int, values: Tensor) -> Tensor:
    parts = values.chunk(len(changes))
    changed = [change(layer, part) for change, part in zip(changes, parts, strict=True)]
    return values if all(new is old for new, old in zip(changed, parts, strict=True)) else torch.cat(changed)
