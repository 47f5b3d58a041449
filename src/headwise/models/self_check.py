"""Hold the capture against the model itself, on one sentence, before any number is trusted."""

from contextvars import ContextVar, copy_context
from dataclasses import dataclass

import torch
from torch import Tensor
from transformers import PreTrainedModel

from headwise.models.capture import Attention, Watcher, evaluating, gram_matrices, value_norms


@dataclass(frozen=True)
class Abilities:
    """What the self-check found can be had from a model."""

    signals: tuple[str, ...] = ()
    why_not: str = ""
    """Why a signal is missing."""
    layers: int = 0
    heads: int = 0
    causal: bool = False
    pads: bool = True
    """Whether padding leaves a sentence's states as they are, so that lengths can share a batch."""


class _Recorder(Watcher):
    """Keeps each layer's attention, and every linear layer that ran between it and the next."""

    def __init__(self, shape: torch.Size) -> None:
        self.layers: list[tuple[Attention, list[tuple[Tensor, Tensor, Tensor]]]] = []
        super().__init__(shape, lambda attention: self.layers.append((attention, [])), projection=False)

    def project(self, inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        output = super().project(inputs, weight, bias)
        if self.layers:
            unbiased = output.float() - (0 if bias is None else bias.float())
            self.layers[-1][1].append((inputs.clone(), weight, unbiased))
        return output


CHECKING = ContextVar("checking", default=False)
"""Masks on heads stand aside while this is set, or the model would be blamed for them."""


def self_check(network: PreTrainedModel, ids: Tensor, pad_id: int) -> Abilities:
    """`ids`: one sentence, (1, piece)."""
    context = copy_context()
    context.run(CHECKING.set, True)
    return context.run(_check, network, ids, pad_id)


def _check(network: PreTrainedModel, ids: Tensor, pad_id: int) -> Abilities:
    tolerance = 1e-3 if network.dtype in (torch.float32, torch.float64) else 0.1
    inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
    padded = {
        "input_ids": torch.nn.functional.pad(ids, (0, 3), value=pad_id),
        "attention_mask": torch.nn.functional.pad(inputs["attention_mask"], (0, 3)),
    }
    with evaluating(network):
        plain = network(**inputs)[0]
        pads = _close(network(**padded)[0][:, : ids.shape[1]], plain, tolerance)
    with evaluating(network, eager=True), _Recorder(ids.shape) as recorder:
        watched = network(**inputs)[0]

    maps = [attention.weights.float() for attention, _ in recorder.layers]
    if why_not := _attention_fault(network, maps, tolerance, same_output=_close(watched, plain, tolerance)):
        return Abilities(why_not=why_not, pads=pads)
    with torch.no_grad():
        norm = all(_rebuilds(attention, linears, tolerance) for attention, linears in recorder.layers)
    return Abilities(
        signals=("attention", "norm") if norm else ("attention",),
        why_not="" if norm else "Σ α f(x) does not rebuild the output of its attention blocks",
        layers=len(maps),
        heads=maps[0].shape[1],
        causal=not any(weights.triu(1).any() for weights in maps),
        pads=pads,
    )


def _attention_fault(network: PreTrainedModel, maps: list[Tensor], tolerance: float, *, same_output: bool) -> str:
    config = network.config
    expected = getattr(config, "num_hidden_layers", len(maps)) * getattr(config, "inner_group_num", 1)
    if not maps or len(maps) != expected:
        return f"softmax attention was found in {len(maps)} of its {expected} layers"
    if len({weights.shape for weights in maps}) > 1:
        return "its layers have different numbers of heads"
    if not all(((weights.sum(-1) - 1).abs() < tolerance).all() for weights in maps):
        return "its attention rows do not sum to 1"
    return "" if same_output else "its output changes when its attention is written out"


def _rebuilds(attention: Attention, linears: list[tuple[Tensor, Tensor, Tensor]], tolerance: float) -> bool:
    """Whether the next linear layer, and no other (an adapter, say), turns the heads into Σ α f(x)."""
    weights, values = attention.weights.float(), attention.values.float()
    context = (weights @ values).transpose(1, 2).flatten(2)
    if not linears or not _close(linears[0][0], context, tolerance):
        return False
    first, projection, unbiased = linears[0]
    if any(torch.equal(inputs, first) for inputs, _, _ in linears[1:]):
        return False
    heads = weights.shape[1]
    f = values @ projection.float().T.unflatten(0, (heads, -1))
    norms = value_norms(values, gram_matrices(projection, heads))
    return _close((weights @ f).sum(1), unbiased, tolerance) and _close(norms, f.norm(dim=-1), tolerance)


def _close(found: Tensor, expected: Tensor, tolerance: float) -> bool:
    if found.numel() != expected.numel():
        return False
    found, expected = found.float().flatten(), expected.float().flatten()
    return bool((found - expected).norm() <= tolerance * expected.norm())
