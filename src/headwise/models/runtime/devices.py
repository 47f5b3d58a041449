"""Where the work runs."""

import torch

from headwise.errors import HeadwiseError, warn
from headwise.models.runtime.kernels import bound_kernel_caches


def pick_device(name: str | None) -> torch.device:
    """The named device, or the best one present."""
    bound_kernel_caches()
    present = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    # torch counts the GPUs that the system lists, even where it cannot start them.
    if present["cuda"] and name != "cpu" and not torch.cuda.is_available():
        present["cuda"] = 0
        cause = "This machine has a GPU that torch cannot use, most likely because its driver is too old for this torch"
        if str(name).lower().startswith("cuda"):
            raise HeadwiseError(f"{cause}. Update the driver, install a torch built for it, or use --device cpu.")
        warn(f"{cause}. The CPU is used.")
    if name is None or name == "auto":
        return torch.device(next(kind for kind, count in present.items() if count))
    kind, _, index = str(name).lower().partition(":")
    if not (index or "0").isdecimal() or int(index or 0) >= present.get(kind, 0):
        here = ", ".join(kind for kind, count in present.items() if count)
        raise HeadwiseError(f"There is no device {name!r} on this machine. It has: {here}.")
    return torch.device(kind, int(index)) if index and kind == "cuda" else torch.device(kind)


def training_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively; emulated, it is far slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    elif hasattr(torch.cpu, "get_capabilities"):
        native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    else:  # older versions of torch have only a private name for it
        native = device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return torch.bfloat16 if native else torch.float32
