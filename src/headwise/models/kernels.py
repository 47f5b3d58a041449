"""The matrix product that nearly all of the time goes to."""

import platform
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

# On x86, torch gives float32 products to MKL, which runs at half speed on AMD processors. oneDNN,
# which torch also ships, does not. The choice is fixed, not timed, so that a rerun rounds alike.
_ONEDNN = (
    platform.machine().lower() in ("x86_64", "amd64")
    and torch.backends.mkldnn.is_available()
    and hasattr(torch.ops.mkldnn, "_linear_pointwise")
)


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`inputs @ weight.T + bias` by the fastest kernel at hand."""
    tracked = torch.is_grad_enabled() and (inputs.requires_grad or weight.requires_grad)
    if _ONEDNN and not tracked and inputs.is_cpu and inputs.dtype == weight.dtype == torch.float32:
        return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
    return functional.linear(inputs, weight, bias)


class FastLinear(TorchFunctionMode):
    """While active, a model's linear layers go through `project`. The model itself is not changed."""

    def __torch_function__(self, func: Callable, types: Any, args: Sequence = (), kwargs: dict | None = None) -> Any:
        if func is functional.linear and not kwargs and args[1].ndim == 2:
            return self.project(*args)
        if func is torch.addmm and not kwargs and args[0].ndim == 1:  # GPT-2's Conv1D
            return self.project(args[1], args[2].T, args[0])
        return self.other(func, args, kwargs or {})

    def project(self, inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        return linear(inputs, weight, bias)

    def other(self, func: Callable, args: Sequence, kwargs: dict) -> Any:
        return func(*args, **kwargs)
