"""Put a checkpoint's weights where they will run: on one device, on several, or partly on disk."""

from typing import Any

import torch
from accelerate.utils import get_max_memory

from headwise.errors import HeadwiseError
from headwise.models.checkpoints.checkpoint import Checkpoint
from headwise.models.runtime.devices import pick_device


def placement(checkpoint: Checkpoint) -> dict[str, Any]:
    """The options of `from_pretrained` that load each weight straight to its place."""
    device, limits = pick_device(checkpoint.device), checkpoint.memory_limits
    if not checkpoint.is_spread:
        return {"device_map": device} if device.type in ("cuda", "mps") else {}
    if device.index:
        raise HeadwiseError(f"--device {device} names one GPU, and --device-map chooses among them. Drop one of them.")
    for place in limits:
        pick_device(f"cuda:{place}" if isinstance(place, int) else place)
    if device == torch.device("cpu"):  # left to itself, accelerate would take any GPU that it can count
        limits = {"cpu": limits.get("cpu") or get_max_memory().get("cpu") or get_max_memory()["mps"]}
    device_map = checkpoint.device_map or "auto"
    return {"device_map": device_map if isinstance(device_map, str) else dict(device_map), "max_memory": limits or None}
