"""What can be learned of a checkpoint without its weights: its size, their names, and a narrow random copy."""

import copy
import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import get_safetensors_metadata
from safetensors import safe_open
from transformers import PretrainedConfig, PreTrainedModel

from headwise.errors import HeadwiseError
from headwise.models.checkpoints.checkpoint import Checkpoint
from headwise.models.checkpoints.hub import config_file, location
from headwise.models.checkpoints.hub_kernels import no_hub_kernels
from headwise.models.checkpoints.weights import seeded
from headwise.models.loading.loader import quietly, saved_class

SMALL = 400 * 10**6
"""A model with no more weights than this loads and runs in seconds."""
_HEADS, _WIDTH, _INNER_WIDTH, _EXPERTS = 2, 64, 32, 16
_WHOLE = ("model.safetensors", "pytorch_model.bin")
_OLD_NAMES = {".gamma": ".weight", ".beta": ".bias"}


def skeleton(config: PretrainedConfig, checkpoint: Checkpoint) -> PreTrainedModel:
    """The network with the shapes of its weights, and no values."""
    with torch.device("meta"):
        return _build(config, checkpoint)


def count_weights(config: PretrainedConfig, checkpoint: Checkpoint) -> int | None:
    try:
        return skeleton(config, checkpoint).num_parameters()
    except Exception:  # a model's own code may not run without values
        return None


def narrow_configs(config: PretrainedConfig) -> Iterator[PretrainedConfig]:
    """The same class, layers, vocabulary and size of a head, but with two heads and narrow feed-forward blocks.

    The first is the narrowest. The second is as wide as its two heads, which some architectures must be.
    """
    for narrowest in True, False:
        narrow = copy.deepcopy(config)
        for part in _parts(narrow):
            _narrow(part, narrowest)
        yield narrow


def save_random(config: PretrainedConfig, checkpoint: Checkpoint, folder: Path) -> PreTrainedModel:
    if skeleton(config, checkpoint).num_parameters() > SMALL:
        raise HeadwiseError("it stays too large")
    with seeded(0, torch.device("cpu")), quietly():
        network = _build(config, checkpoint).float()
        network.save_pretrained(folder)
    return network


def is_downloaded(checkpoint: Checkpoint) -> bool:
    folder = config_file(checkpoint).parent
    return checkpoint.folder is not None or any(folder.glob("*.safetensors")) or any(folder.glob("*_model*.bin"))


def weight_names(checkpoint: Checkpoint) -> set[str] | None:
    """From an index or a file's header. None if they cannot be had without fetching the weights."""
    folder = config_file(checkpoint).parent
    # Files that cannot be read here get their message from the study that loads them.
    with suppress(Exception):
        for name in _WHOLE:
            if (index := folder / f"{name}.index.json").is_file():
                return set(json.loads(index.read_text(encoding="utf-8"))["weight_map"])
            if (folder / name).is_file() and name.endswith(".bin"):
                return set(torch.load(folder / name, map_location="meta", weights_only=True, mmap=True))
            if (folder / name).is_file():
                with safe_open(folder / name, "pt") as file:
                    return set(file.keys())
        if checkpoint.folder is None:
            name, revision = location(checkpoint)
            return set(get_safetensors_metadata(name, revision=revision).weight_map)
    return None


def unlike_weights(saved: Collection[str], of_copy: Collection[str], base: str) -> tuple[list[str], list[str]]:
    """The copy's weights that the checkpoint lacks, and the checkpoint's in parts that the copy does not have.

    `base`: the attribute under which a task head's class keeps the transformer. Names come with it or without.
    """

    def plain(names: Collection[str]) -> set[str]:
        split = (name.removeprefix(f"{base}.").rpartition(".") for name in names)
        renamed = {path + _OLD_NAMES.get(dot + leaf, dot + leaf) for path, dot, leaf in split}
        return {name for name in renamed if not name.startswith("pooler.")}

    theirs, ours = plain(saved), plain(of_copy)
    parts = {name.partition(".")[0] for name in ours}
    return sorted(ours - theirs), sorted(name for name in theirs if name.partition(".")[0] not in parts)


def _build(config: PretrainedConfig, checkpoint: Checkpoint) -> PreTrainedModel:
    builder, remote = saved_class(config, remote=checkpoint.trust_remote_code), checkpoint.trust_remote_code
    with quietly(), no_hub_kernels(unless=remote):
        if hasattr(builder, "from_config"):
            return builder.from_config(copy.deepcopy(config), trust_remote_code=remote)
        return builder(copy.deepcopy(config))


def _parts(config: PretrainedConfig) -> Iterator[PretrainedConfig]:
    yield config
    for part in vars(config).values():
        if isinstance(part, PretrainedConfig):
            yield from _parts(part)


def _narrow(config: PretrainedConfig, narrowest: bool) -> None:
    """By the names that transformers usually gives to sizes. A head keeps its size, as positions depend on it."""
    settings: dict[str, Any] = vars(config)
    settings.pop("quantization_config", None)
    sizes = {name: size for name, size in settings.items() if type(size) is int}
    heads, width = getattr(config, "num_attention_heads", None), getattr(config, "hidden_size", None)
    if isinstance(heads, int) and isinstance(width, int) and heads > _HEADS:
        for name, size in sizes.items():
            if name.endswith(("key_value_heads", "kv_heads")):
                settings[name] = _HEADS if size == heads else 1
            elif name.endswith(("heads", "head")) and size == heads:
                settings[name] = _HEADS
            elif size == width and not any(word in name for word in ("position", "window", "vocab", "ctx", "len")):
                settings[name] = _WIDTH if narrowest and "head_dim" in sizes else width // heads * _HEADS
    for name, size in sizes.items():
        if "intermediate_size" in name or name.endswith(("ffn_dim", "d_ff", "n_inner", "ffn_hidden_size")):
            settings[name] = min(size, _INNER_WIDTH)
        elif name.endswith("experts"):
            settings[name] = min(size, _EXPERTS)
