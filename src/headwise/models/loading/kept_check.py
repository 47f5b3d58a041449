"""The self-check of a model on the hub, kept in the cache from one run to the next.

A model in memory may have changed, and a folder's fingerprint takes longer than the check, so these are always checked.
"""

from contextlib import suppress
from dataclasses import asdict, replace
from functools import cache
from importlib.metadata import version
from typing import Any

import torch

from headwise.errors import HeadwiseError
from headwise.models.hooks.self_check import Abilities
from headwise.models.model import Model, run_self_check
from headwise.models.passes.lane_safety import contents_of, is_library_code
from headwise.models.runtime.cache import remembered


def kept_self_check(model: Model) -> Abilities:
    """For a model that has just been loaded. A cache that is damaged or cannot be written costs only the time."""
    if model.commit is None or not all(map(is_library_code, model.network.modules())):
        return run_self_check(model)

    @cache
    def check() -> tuple[Abilities, bool]:
        """Also whether it can be left out. A model that sets itself up in its first pass needs that pass."""
        before = list(contents_of(model.network))
        abilities = run_self_check(model)
        is_as_before = list(map(id, contents_of(model.network))) == list(map(id, before))
        return abilities, is_as_before and not abilities.why_not

    def to_keep() -> tuple[dict, dict[str, Any] | None]:
        abilities, can_be_left_out = check()
        return {}, asdict(abilities) if can_be_left_out else None

    with suppress(HeadwiseError, OSError, NotImplementedError):  # the last from a file system without locks
        if kept := remembered(f"self-check of {model.name}", _key(model), to_keep)[1]:
            return replace(
                Abilities(**kept), signals=tuple(kept["signals"]), layer_numbers=tuple(kept["layer_numbers"])
            )
    return check()[0]


def _key(model: Model) -> list[object]:
    """The description has the commit, a sample of the weights, the precision and the device."""
    network = model.network
    return [
        "self-check",
        model.describe(),
        type(network).__name__,
        network.config.to_json_string(),
        getattr(network.config, "_attn_implementation", None),
        torch.cuda.get_device_name(model.device) if model.device.type == "cuda" else None,
        [version(name) for name in ("headwise", "torch", "transformers", "tokenizers")],
    ]
