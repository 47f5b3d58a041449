"""Find a checkpoint on the hub, and say briefly why one cannot be had."""

import os
from pathlib import Path

from huggingface_hub import hf_hub_download

from headwise.errors import HeadwiseError
from headwise.models.checkpoint import Checkpoint


def commit_of(checkpoint: Checkpoint) -> str | None:
    """The commit that a hub name stands for now (the cached one when offline); None for a folder."""
    if checkpoint.folder is not None:
        return None
    try:
        config = hf_hub_download(os.fspath(checkpoint.name), "config.json", revision=checkpoint.revision)
    except Exception as error:  # the hub's client and its HTTP library each raise their own
        at = f" at revision {checkpoint.revision}" if checkpoint.revision else ""
        raise HeadwiseError(
            f"Cannot get the model {os.fspath(checkpoint.name)!r}{at}: it is no folder here, and the hub does "
            f"not have it, refuses it or cannot be reached ({type(error).__name__}). Check the name and the "
            "network, run `hf auth login` for a gated model, or name a folder that holds it."
        ) from error
    return Path(config).parent.name


def explain(checkpoint: Checkpoint, error: Exception) -> HeadwiseError:
    name, message = os.fspath(checkpoint.name), str(error).strip()
    if "trust_remote_code" in message:
        return HeadwiseError(f"{name} needs to run its own code. If you trust it, pass --trust-remote-code.")
    if "weights only" in message.lower():
        return HeadwiseError(f"The weights file of {name} is damaged or holds code. Save it as safetensors.")
    return HeadwiseError(f"Cannot load {name}: {message.splitlines()[0] if message else type(error).__name__}")
