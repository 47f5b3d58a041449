"""A model that is split among processes runs only if all of them call it. One that measured alone would hang."""

from typing import Any

from torch import nn

from headwise.errors import HeadwiseError

SHARDED = (
    "With FSDP, DeepSpeed or tensor parallelism, no process can run the model alone, so it cannot be measured in "
    "training. Run `headwise sweep` on its checkpoints instead."
)
_MARKS = ("device_mesh", "_is_flat_param", "_fsdp_flattened", "ds_id")
"""On the weights of FSDP2 and tensor parallelism, of FSDP (two), and of DeepSpeed's third stage."""


def require_unsharded(network: Any) -> None:
    weights = network.parameters() if isinstance(network, nn.Module) else ()
    is_marked = any(hasattr(weight, mark) for weight in weights for mark in _MARKS)
    if is_marked or (getattr(network, "tp_size", None) or 1) > 1:
        raise HeadwiseError(SHARDED)
