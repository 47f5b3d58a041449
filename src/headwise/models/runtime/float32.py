"""Run a model whose weights are in half precision with float32 arithmetic, without a float32 copy of it."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from headwise.models.runtime.kernels import HALF, FastLinear, linear


def is_half(network: nn.Module) -> bool:
    return any(weight.dtype in HALF for weight in network.parameters())


class InFloat32(FastLinear):
    """While active, embeddings and products come out in float32, and whatever then meets them is converted too."""

    def project(self, inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        return linear(_widened(inputs), weight, bias)

    def other(self, func: Callable, args: Sequence, kwargs: dict) -> Any:
        if func is functional.embedding:
            return _widened(func(*args, **kwargs))
        if any(isinstance(value, Tensor) and value.dtype == torch.float32 for value in (*args, *kwargs.values())):
            if _writes_to_first(func) and isinstance(args[0], Tensor) and args[0].dtype in HALF:
                return func(*args, **kwargs)  # a converted copy would take the change
            args, kwargs = list(map(_widened, args)), {name: _widened(value) for name, value in kwargs.items()}
        return func(*args, **kwargs)


def _widened(value: Any) -> Any:
    return value.float() if isinstance(value, Tensor) and value.dtype in HALF else value


def _writes_to_first(func: Callable) -> bool:
    name = getattr(func, "__name__", "")
    return name.startswith(("__set", "__iadd", "__imul")) or (name.endswith("_") and not name.endswith("__"))
