"""Load a checkpoint, or take over a network that is already in memory."""

import copy
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import torch
from transformers import AutoModel, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase
from transformers.utils import logging

from headwise.errors import HeadwiseError
from headwise.models.checkpoint import Checkpoint
from headwise.models.devices import pick_device
from headwise.models.hub import commit_of, explain
from headwise.models.model import Model, checked_model


def load(checkpoint: Checkpoint) -> Model:
    name, device = os.fspath(checkpoint.name), pick_device(checkpoint.device)
    source = checkpoint.folder or name
    commit = commit_of(checkpoint)
    options = {"revision": checkpoint.revision, "trust_remote_code": checkpoint.trust_remote_code}
    with _quietly(), _seeded(0):  # weights that the checkpoint lacks must come out the same each time
        try:
            network, found = AutoModel.from_pretrained(
                source, dtype=getattr(torch, checkpoint.dtype), weights_only=True, output_loading_info=True, **options
            )
            tokenizer = AutoTokenizer.from_pretrained(source, **options)
        except Exception as error:  # the hub, json, safetensors and torch each raise their own
            raise explain(checkpoint, error) from error
        notes = _missing_weights(found["missing_keys"])
        return checked_model(name, network.to(device), tokenizer, revision=commit, notes=notes)


def adopt(network: PreTrainedModel, tokenizer: PreTrainedTokenizerBase | None) -> Model:
    if not hasattr(network, "base_model"):
        raise HeadwiseError(f"A model is a name, a folder or a transformers model, not {type(network).__name__}.")
    if tokenizer is None:
        raise HeadwiseError("A model in memory needs its tokenizer: pass tokenizer=…")
    with _quietly():
        return checked_model(network.name_or_path or type(network).__name__, network, tokenizer)


def move(model: Model, device: str | None) -> Model:
    """The user's own network stays where it is: another device gets a copy."""
    if device is None or torch.empty(0, device=pick_device(device)).device == model.device:
        return model
    return replace(model, network=copy.deepcopy(model.network).to(pick_device(device)))


def untrained(model: Model, seed: int) -> Model:
    """The same architecture and tokenizer with random weights."""
    with _quietly(), _seeded(seed):
        network = type(model.network)(copy.deepcopy(model.network.config))
    network = network.to(model.device, model.network.dtype)
    return replace(model, name=f"{model.name} (untrained)", network=network, notes=())


def _missing_weights(keys: list[str]) -> tuple[str, ...]:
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
def _quietly() -> Iterator[None]:
    """transformers reports every unused task head; what matters of that goes into the model's notes."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    # Only transformers' own bar: the hub's, for downloads, should stay.
    logging._tqdm_active = False
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging._tqdm_active = bars
