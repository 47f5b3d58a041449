"""The matrix product that nearly all of the time goes to."""

import os
import platform
import threading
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
# With fewer outputs than this, a product is bound by memory and gains nothing from a kernel of its own.
_LEAST_OUTPUTS = 32
_CACHE_SIZES = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "256", "LRU_CACHE_CAPACITY": "256"}
_ENVIRONMENT, _THREAD = threading.Lock(), threading.local()


def bound_kernel_caches() -> None:
    """oneDNN keeps a kernel of 0.6 MB for each shape that it has met, up to 1,024, so memory would grow with the
    corpus. Its caches read their sizes from the environment at a thread's first product, which is made here."""
    if _ONEDNN and not vars(_THREAD):
        _THREAD.bounded = True
        with _ENVIRONMENT:
            unset = {name: size for name, size in _CACHE_SIZES.items() if name not in os.environ}
            os.environ.update(unset)
            try:
                square = torch.ones(64, 64, dtype=torch.float32, device="cpu")
                linear(square, square), square.bfloat16() @ square.bfloat16()
            finally:
                for name in unset:
                    del os.environ[name]


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`inputs @ weight.T + bias` by the fastest kernel at hand."""
    tracked = torch.is_grad_enabled() and (inputs.requires_grad or weight.requires_grad)
    suits = inputs.is_cpu and inputs.dtype == weight.dtype == torch.float32 and len(weight) >= _LEAST_OUTPUTS
    if _ONEDNN and suits and not tracked:
        bound_kernel_caches()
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
