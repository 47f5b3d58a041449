"""Watch a model's attention as it runs, without knowing or changing its architecture.

Written out ("eager"), every attention block takes the same three steps:

    α = softmax(scores)        context = α @ values        output = linear(context, W_O, b_O)

The watcher sees the torch calls go by and picks out that sequence. Masks, rotary or relative
positions, fused or grouped projections and shared layers all stay the model's own business.
`self_check.py` verifies on loading that what was picked out really is the attention.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedModel

from headwise.errors import HeadwiseError
from headwise.models.kernels import FastLinear, bound_kernel_caches

_PRODUCTS = ("matmul", "__matmul__", "bmm")


@dataclass(frozen=True)
class Attention:
    """One layer's attention on one batch."""

    layer: int
    """Counted from 0."""
    weights: Tensor
    """α: (batch, head, query, key)."""
    values: Tensor
    """x W_V + b_V: (batch, head, key, head size)."""
    projection: Tensor | None = None
    """W_O: (model size, head × head size). None where it was not asked for."""


class Watcher(FastLinear):
    """Calls `observe` with each layer's attention, for a batch of the given (batch, piece) shape."""

    def __init__(self, shape: Sequence[int], observe: Callable[[Attention], None], *, projection: bool) -> None:
        super().__init__()
        self._shape, self._observe, self._wants_projection = shape, observe, projection
        self._layers_seen = 0
        self._after_softmax = False
        self._waiting: Attention | None = None

    def other(self, func: Callable, args: Sequence, kwargs: dict) -> Any:
        name = getattr(func, "__name__", "")
        if name == "softmax":
            self._after_softmax = True
        elif self._after_softmax and name in _PRODUCTS and len(args) == 2:
            self._after_softmax = False
            self._saw_product(*args)
        return func(*args, **kwargs)

    def project(self, inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        self._after_softmax = False  # a softmax before a linear layer routes experts; it is no attention
        if self._waiting is not None:
            attention, self._waiting = self._waiting, None
            self._observe(replace(attention, projection=weight))
        return super().project(inputs, weight, bias)

    def _saw_product(self, weights: Tensor, values: Tensor) -> None:
        batch, n = self._shape
        if weights.ndim < 3 or weights.shape[-2:] != (n, n) or weights.numel() % (batch * n * n):
            return
        weights = weights.reshape(batch, -1, n, n)
        # Heads that share their values may get them by broadcasting.
        values = values.reshape(batch, -1, n, values.shape[-1])
        if values.shape[1] != weights.shape[1]:
            values = values.repeat_interleave(weights.shape[1] // values.shape[1], dim=1)
        attention = Attention(self._layers_seen, weights, values)
        self._layers_seen += 1
        if self._wants_projection:
            self._waiting = attention
        else:
            self._observe(attention)


class _LastLayerSeen(Exception):
    pass


def watch(
    network: PreTrainedModel,
    inputs: dict[str, Tensor],
    observe: Callable[[Attention], None],
    *,
    layers: int,
    projection: bool,
) -> None:
    """Run the network up to the attention of its last layer, showing each layer's to `observe`."""

    def observe_and_stop(attention: Attention) -> None:
        observe(attention)
        if attention.layer + 1 == layers:
            raise _LastLayerSeen

    watcher = Watcher(inputs["input_ids"].shape, observe_and_stop, projection=projection)
    with evaluating(network, eager=True), watcher, suppress(_LastLayerSeen):
        network(**inputs)


@contextmanager
def evaluating(network: PreTrainedModel, *, eager: bool = False) -> Iterator[None]:
    """Dropout, gradients and the key-value cache off, and all put back after: it may be the user's object."""
    bound_kernel_caches()
    config = network.config
    modes = [(module, module.training) for module in network.modules()]
    wanted: dict[str, object] = {"use_cache": False} if hasattr(config, "use_cache") else {}
    if eager:
        # The public `set_attn_implementation` passes over models that choose their attention in their own way.
        if not hasattr(config, "_attn_implementation"):
            raise HeadwiseError("This version of transformers hides how attention is computed. Install an older one.")
        wanted["_attn_implementation"] = "eager"
    before = {name: getattr(config, name) for name in wanted}
    try:
        for module, _ in modes:
            module.training = False
        for name, value in wanted.items():
            setattr(config, name, value)
        with torch.no_grad():
            yield
    finally:
        for name, value in before.items():
            setattr(config, name, value)
        for module, training in modes:
            module.training = training


def gram_matrices(projection: Tensor, heads: int) -> Tensor:
    """G = W W^T for each head's slice W of W_O: (head, head size, head size)."""
    slices = projection.float().T.unflatten(0, (heads, -1))
    return slices @ slices.mT


def value_norms(values: Tensor, gram: Tensor) -> Tensor:
    """‖f(x)‖ = sqrt(v G v^T), without building f(x) = v W: (batch, head, key)."""
    values = values.float()
    return ((values @ gram) * values).sum(-1).clamp_min(0).sqrt()
