"""Switch heads off for a while, by replacing their slices of the input to each layer's output projection."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any, Protocol
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from headwise.errors import HeadwiseError
from headwise.models.batches import PADDING, make_batch, plan_batches
from headwise.models.capture import evaluating, watch
from headwise.models.halving import Halving
from headwise.models.kernels import FastLinear
from headwise.models.model import Model, core_of
from headwise.models.pieces import Pieces
from headwise.models.self_check import CHECKING, self_check


class Edit(Protocol):
    def __call__(self, layer: int, outputs: Tensor, /) -> Tensor:
        """From a layer's number, from 0, and its heads' outputs (batch, piece, head, head size) to new ones."""


@dataclass(frozen=True)
class Sites:
    """Where a network's heads can be reached. Layers that share their weights name the same modules."""

    heads: int
    projections: list[str]
    """Each layer's output projection."""
    blocks: list[str]
    """The module that is the whole layer; empty if there is none."""


_KNOWN: WeakKeyDictionary[PreTrainedModel, Sites] = WeakKeyDictionary()
_MASKS: WeakKeyDictionary[PreTrainedModel, dict[Edit, Tensor]] = WeakKeyDictionary()


def find_sites(network: PreTrainedModel) -> Sites:
    if network in _KNOWN:
        return _KNOWN[network]
    ids = torch.arange(5, 12, device=network.device)[None]
    abilities, weights = self_check(network, ids, 0), []
    if "norm" not in abilities.signals:
        raise HeadwiseError(f"The heads of this model cannot be switched off: {abilities.why_not}.")
    inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
    watch(network, inputs, lambda seen: weights.append(seen.projection), layers=abilities.layers, projection=True)
    owners = {
        module.weight.data_ptr(): name
        for name, module in network.named_modules()
        if hasattr(getattr(module, "weight", None), "data_ptr")
    }
    projections = [owners.get(weight.data_ptr(), "") if weight is not None else "" for weight in weights]
    blocks = [_block_of(network, name) for name in projections]
    sites, seen = Sites(abilities.heads, projections, blocks if all(blocks) else []), []

    def note(layer: int, outputs: Tensor) -> Tensor:
        seen.append(layer)
        return outputs

    if all(projections):
        with _editing(network, sites, note), evaluating(network):
            network(**inputs)
    if seen != list(range(abilities.layers)):
        raise HeadwiseError("The heads of this model cannot be switched off: its output projections are not modules.")
    _KNOWN[network] = sites
    return sites


@contextmanager
def masked(network: PreTrainedModel, off: Tensor, means: Mapping[int, Tensor] | None = None) -> Iterator[None]:
    """`off`: (batch or 1, layer, head). Those heads give 0, or their layer's `means`: (head, head size)."""
    layers = set(off.any(0).any(-1).nonzero().flatten().tolist())

    def edit(layer: int, outputs: Tensor) -> Tensor:
        if layer not in layers:
            return outputs
        return torch.where(
            off[:, None, layer, :, None].to(outputs.device), means[layer].to(outputs) if means else 0, outputs
        )

    with _editing(network, find_sites(network), edit):
        _MASKS.setdefault(network, {})[edit] = off
        try:
            yield
        finally:
            del _MASKS[network][edit]


def network_of(model: Any) -> PreTrainedModel | None:
    """None unless the model is in memory."""
    if isinstance(model, Model):
        return model.network
    return core_of(model) if hasattr(model, "base_model") else None


def switched_off(model: object) -> list[str]:
    """The names of the heads that are masked right now."""
    masks = _MASKS.get(network, {}) if (network := network_of(model)) is not None else {}
    places = {tuple(place) for off in masks.values() for place in off.any(0).nonzero().tolist()}
    return [f"{layer + 1}-{head + 1}" for layer, head in sorted(places)]


def mean_outputs(model: Model, pieces: Sequence[Pieces]) -> dict[int, Tensor]:
    """Each head's mean output over all the pieces."""

    def sums_of(indices: list[int]) -> dict[int, Tensor]:
        batch, sums = make_batch(model, pieces, indices), {}

        def add(layer: int, outputs: Tensor) -> Tensor:
            sums[layer] = outputs[batch.word != PADDING].float().sum(0)
            return outputs

        with _editing(model.network, sites, add), evaluating(model.network), FastLinear():
            model.network(**batch.inputs)
        return sums

    sites, halving = find_sites(model.network), Halving()
    parts = [part for indices in plan_batches(model, pieces) for part in halving.run(indices, sums_of)]
    return {layer: torch.stack([part[layer] for part in parts]).sum(0) / sum(map(len, pieces)) for layer in parts[0]}


@contextmanager
def replaying(network: PreTrainedModel, outputs: list[Any], below: int) -> Iterator[None]:
    """For one pass: the layers under `below` give their earlier `outputs`. Any that are missing are recorded."""
    calls, sites = count(), find_sites(network)

    def forward(usual: Any, *given: Any, **named: Any) -> Any:
        layer = next(calls)
        if layer < min(below, len(outputs)):
            for skip in _SKIPS.get(network, ()):
                skip()
            return _copied(outputs[layer])
        found = usual(*given, **named)
        if layer == len(outputs):
            outputs.append(_copied(found))
        return found

    with ExitStack() as stack:
        for block in {network.get_submodule(name) for name in sites.blocks}:
            own = block.__dict__.get("forward")
            stack.callback(partial(setattr, block, "forward", own) if own else partial(delattr, block, "forward"))
            block.forward = partial(forward, block.forward)
        yield


_SKIPS: WeakKeyDictionary[PreTrainedModel, list[Any]] = WeakKeyDictionary()
"""For each edit in force, how to tell it that a layer has gone by without running."""


@contextmanager
def _editing(network: PreTrainedModel, sites: Sites, edit: Edit) -> Iterator[None]:
    """Shared layers run one module many times, so a layer is known by the calls since the pass began."""
    calls = 0

    def restart(*_: Any) -> None:
        nonlocal calls
        calls = 0

    def advance() -> int:
        nonlocal calls
        calls += 1
        return calls - 1

    def before(own: list[int], _: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        if CHECKING.get():
            return inputs
        layer = advance() % len(sites.projections)
        outputs = inputs[0].unflatten(-1, (sites.heads, -1))
        return edit(own[0] if len(own) == 1 else layer, outputs).flatten(-2), *inputs[1:]

    with ExitStack() as stack:
        stack.enter_context(network.register_forward_pre_hook(restart))
        for name in set(sites.projections):
            own = [layer for layer, other in enumerate(sites.projections) if other == name]
            stack.enter_context(network.get_submodule(name).register_forward_pre_hook(partial(before, own)))
        _SKIPS.setdefault(network, []).append(advance)
        stack.callback(_SKIPS[network].remove, advance)
        yield


def _block_of(network: PreTrainedModel, projection: str) -> str:
    """The innermost module around the projection that is an item of a list."""
    names = [projection.rsplit(".", cut)[0] for cut in range(1, projection.count(".") + 1)]
    return next((n for n in names if isinstance(network.get_submodule(n.rpartition(".")[0]), nn.ModuleList)), "")


def _copied(output: Any) -> Any:
    """The next layer may add to its input in place."""
    if isinstance(output, tuple | list):
        return type(output)(map(_copied, output))
    return output.clone() if isinstance(output, Tensor) else output
