"""Load a checkpoint, or take over a network that is already in memory."""

import copy
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import torch
from transformers import (
    AutoConfig,
    AutoModel,
    AutoTokenizer,
    PretrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)
from transformers.utils import logging

from headwise.errors import HeadwiseError
from headwise.models.checkpoint import Checkpoint
from headwise.models.devices import pick_device
from headwise.models.hub import commit_of, explain
from headwise.models.model import Model, checked_model


def load(checkpoint: Checkpoint) -> Model:
    network, tokenizer, commit, missing = load_parts(checkpoint, AutoModel, 0)
    with quietly():
        notes = missing_weights(missing)
        model = checked_model(os.fspath(checkpoint.name), network, tokenizer, commit=commit, notes=notes)
    return replace(model, origin=checkpoint)


def load_parts(
    checkpoint: Checkpoint, auto: Any, seed: int, **settings: Any
) -> tuple[PreTrainedModel, PreTrainedTokenizerBase, str | None, list[str]]:
    """The network as the class `auto` builds it, the tokenizer, the commit, and the weights left random."""
    device, commit, dtype = pick_device(checkpoint.device), commit_of(checkpoint), getattr(torch, checkpoint.dtype)
    with quietly(), _seeded(seed):  # weights that the checkpoint lacks must come out the same each time
        network, found = _fetch(auto, checkpoint, dtype=dtype, weights_only=True, output_loading_info=True, **settings)
        tokenizer = _fetch(AutoTokenizer, checkpoint)
    missing = [*found["missing_keys"], *(key for key, *_ in found["mismatched_keys"])]
    return network.to(device), tokenizer, commit, missing


def load_config(checkpoint: Checkpoint) -> PretrainedConfig:
    commit_of(checkpoint)  # its message for a wrong name is the clearer one
    return _fetch(AutoConfig, checkpoint)


def _fetch(auto: Any, checkpoint: Checkpoint, **options: Any) -> Any:
    source, revision = (checkpoint.folder, None) if checkpoint.folder else (checkpoint.name, checkpoint.revision)
    options |= {"revision": revision, "trust_remote_code": checkpoint.trust_remote_code}
    try:
        return auto.from_pretrained(source, **options)
    except Exception as error:  # the hub, json, safetensors and torch each raise their own
        raise explain(checkpoint, error) from error


def adopt(network: PreTrainedModel, tokenizer: PreTrainedTokenizerBase | None) -> Model:
    if not hasattr(network, "base_model"):
        raise HeadwiseError(f"A model is a name, a folder or a transformers model, not {type(network).__name__}.")
    if tokenizer is None:
        raise HeadwiseError("A model in memory needs its tokenizer: pass tokenizer=…")
    with quietly():
        model = checked_model(network.name_or_path or type(network).__name__, network, tokenizer)
    return replace(model, origin=network)


def move(model: Model, device: str | None) -> Model:
    """The user's own network stays where it is: another device gets a copy."""
    if device is None or torch.empty(0, device=pick_device(device)).device == model.device:
        return model
    network, origin = copy.deepcopy((model.network, model.origin))
    origin = (
        replace(origin, device=device) if isinstance(origin, Checkpoint) else origin and origin.to(pick_device(device))
    )
    return replace(model, network=network.to(pick_device(device)), origin=origin)


def untrained(model: Model, seed: int) -> Model:
    """The same architecture and tokenizer with random weights."""
    with quietly(), _seeded(seed):
        network = type(model.network)(copy.deepcopy(model.network.config))
    network = network.to(model.device, model.network.dtype)
    return replace(model, name=f"{model.name} (untrained)", network=network, notes=(), origin=network)


def missing_weights(keys: list[str]) -> tuple[str, ...]:
    # The pooler sits above the last layer, and many checkpoints leave it out.
    missing = sorted(key for key in keys if not key.startswith("pooler."))
    if not missing:
        return ()
    return (f"The checkpoint lacks {len(missing)} of the weights, such as {missing[0]}; they were left random.",)


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


@contextmanager
def quietly() -> Iterator[None]:
    """transformers reports every unused task head; what matters of that goes into the model's notes."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    # Only transformers' own bar: the hub's, for downloads, should stay.
    hook = logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)
