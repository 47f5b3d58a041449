"""Load a checkpoint, or take over a network that is already in memory."""

import copy
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import torch
import transformers as hf
from transformers import PretrainedConfig, PreTrainedModel, PreTrainedTokenizerBase
from transformers.utils import logging

from headwise.errors import HeadwiseError
from headwise.models.checkpoints.adapters import adapter_of
from headwise.models.checkpoints.checkpoint import Checkpoint
from headwise.models.checkpoints.hub import commit_of, fetch
from headwise.models.checkpoints.hub_kernels import no_hub_kernels
from headwise.models.checkpoints.weights import load_weights, seeded
from headwise.models.loading.kept_check import kept_self_check
from headwise.models.model import Model, checked_model, run_self_check
from headwise.models.runtime.devices import pick_device
from headwise.models.runtime.networks import is_spread, unwrapped
from headwise.models.runtime.turns import held


def load(checkpoint: Checkpoint, tokenizer: PreTrainedTokenizerBase | None = None) -> Model:
    """With the task head that it was saved with, so that no study has to load the weights again.

    `tokenizer`: the checkpoint's, if it is at hand.
    """
    # A commit's files are read from the disk, where a branch would be looked up on the hub for each of them.
    commit = commit_of(checkpoint)
    pinned = replace(checkpoint, revision=commit) if commit else checkpoint
    config = load_config(pinned)
    tokenizer = load_tokenizer(pinned) if tokenizer is None else tokenizer
    builder = saved_class(config, remote=checkpoint.trust_remote_code)
    with quietly():
        if adapter := adapter_of(pinned):
            weights = adapter.load(adapter.trained_class(config) or builder, config)
        else:
            weights = load_weights(pinned, builder, 0)
        # An adapter's commit says nothing of its base model.
        name, check = os.fspath(checkpoint.name), run_self_check if adapter else kept_self_check
        model = checked_model(name, weights.network, tokenizer, commit=commit, notes=weights.notes, check=check)
    if hasattr(model.network, "set_attention_type"):  # for good, or `evaluating` would do it for every batch
        model.network.set_attention_type("original_full")
    # An encoder-decoder's decoder is let go.
    keeps_head = not (weights.random_head or weights.network.config.is_encoder_decoder)
    return replace(model, origin=checkpoint, with_heads=[weights.network] if keeps_head else [])


@no_hub_kernels()
def saved_class(config: PretrainedConfig, *, remote: bool) -> Any:
    """The class that the checkpoint was saved from. One saved for pretraining is taken as a language model."""
    name = next(iter(config.architectures or ()), "")
    if remote and (own_code := getattr(config, "auto_map", None)):
        autos = [auto for auto, path in own_code.items() if auto.startswith("AutoModel") and path.endswith(f".{name}")]
        return getattr(hf, next(iter(autos), "AutoModel"), hf.AutoModel)
    saved = getattr(hf, name, None)
    if getattr(saved, "config_class", None) is type(config) and not name.endswith("ForPreTraining"):
        return saved
    if not config.is_encoder_decoder:
        for classes in hf.MODEL_FOR_MASKED_LM_MAPPING, hf.MODEL_FOR_CAUSAL_LM_MAPPING:
            if type(config) in classes:
                return classes[type(config)]
    return hf.AutoModel


def load_config(checkpoint: Checkpoint) -> PretrainedConfig:
    """Of an adapter, its base model's."""
    adapter = adapter_of(checkpoint)
    with quietly():
        return fetch(hf.AutoConfig, adapter.base if adapter else checkpoint)


def load_tokenizer(checkpoint: Checkpoint) -> PreTrainedTokenizerBase:
    """An adapter that was saved without one has its base model's."""
    adapter = adapter_of(checkpoint)
    with quietly():
        if adapter is None:
            return fetch(hf.AutoTokenizer, checkpoint)
        try:
            return fetch(hf.AutoTokenizer, checkpoint)
        except HeadwiseError:
            if checkpoint.folder and any(checkpoint.folder.glob("tokenizer*")):
                raise
            return fetch(hf.AutoTokenizer, adapter.base)


def adopt(network: PreTrainedModel, tokenizer: PreTrainedTokenizerBase | None) -> Model:
    if not hasattr(network, "base_model"):
        raise HeadwiseError(f"A model is a name, a folder or a transformers model, not {type(network).__name__}.")
    if tokenizer is None:
        raise HeadwiseError("A model in memory needs its tokenizer: pass tokenizer=…")
    whole = unwrapped(network)
    with quietly():
        model = checked_model(whole.name_or_path or type(whole).__name__, whole, tokenizer)
    return replace(model, origin=network, with_heads=[whole])


def move(model: Model, device: str | None) -> Model:
    """The user's own network stays where it is: another device gets a copy."""
    if device is None or torch.empty(0, device=pick_device(device)).device == model.device:
        return model
    if is_spread(model.network):
        raise HeadwiseError(f"{model.name} is offloaded or on several devices, and cannot be moved. Drop device=.")
    with held(model.network):
        network, origin, with_heads = copy.deepcopy((model.network, model.origin, model.with_heads))
    for part in network, *with_heads:
        part.to(pick_device(device))
    if isinstance(origin, Checkpoint):
        origin = replace(origin, device=device)
    return replace(model, network=network, origin=origin, with_heads=with_heads)


def untrained(model: Model, seed: int) -> Model:
    """The same architecture and tokenizer with random weights."""
    usual = torch.get_default_dtype()
    try:
        torch.set_default_dtype(model.network.dtype)  # or a large model would be built in float32 first
        with quietly(), seeded(seed, torch.device("cpu")):
            network = type(model.network)(copy.deepcopy(model.network.config))
    finally:
        torch.set_default_dtype(usual)
    network, name = network.to(model.device), f"{model.name} (untrained)"
    return replace(model, name=name, network=network, notes=(), origin=network, with_heads=[network])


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
