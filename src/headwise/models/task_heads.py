"""A model together with the layer that turns its states into answers."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
import transformers as hf
from torch import Tensor

from headwise.errors import HeadwiseError
from headwise.models import loading
from headwise.models.batches import Batch
from headwise.models.capture import evaluating
from headwise.models.checkpoint import Checkpoint
from headwise.models.halving import run_batches
from headwise.models.kernels import FastLinear
from headwise.models.model import Model, checked_model
from headwise.models.pieces import Pieces
from headwise.models.signals import require_finite
from headwise.models.source import Source


@dataclass(frozen=True)
class TaskHead:
    auto: Any
    classes: Mapping[type, Any]
    """The class that `auto` builds for each class of configuration."""
    name: str
    way_out: str = ""
    """What to do about a checkpoint without this task head."""
    settings: tuple[tuple[str, Any], ...] = ()


REGRESSION = TaskHead(
    hf.AutoModelForSequenceClassification,
    hf.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING,
    "regression",
    settings=(("num_labels", 1), ("problem_type", "regression")),
)
ANSWERING = TaskHead(
    hf.AutoModelForQuestionAnswering,
    hf.MODEL_FOR_QUESTION_ANSWERING_MAPPING,
    "question-answering",
    "Train one with `headwise finetune questions`.",
)
_PRETRAINED = "Use the pretrained checkpoint that it was made from."
MASKED_LM = TaskHead(hf.AutoModelForMaskedLM, hf.MODEL_FOR_MASKED_LM_MAPPING, "language-model", _PRETRAINED)
CAUSAL_LM = TaskHead(hf.AutoModelForCausalLM, hf.MODEL_FOR_CAUSAL_LM_MAPPING, "language-model", _PRETRAINED)


@dataclass(frozen=True)
class TaskModel:
    network: hf.PreTrainedModel
    """With the task head."""
    model: Model
    """The same weights without it."""
    new: bool
    """Whether the task head is random."""

    def outputs(self, pieces: Sequence[Pieces], description: str) -> Iterator[tuple[Batch, list[Tensor]]]:
        """Each batch with what the task head gives for it."""

        def run(batch: Batch) -> tuple[Batch, list[Tensor]]:
            with evaluating(self.network), FastLinear():
                found = self.network(**batch.inputs, return_dict=True)
            logits = [value.float().cpu() for name, value in found.items() if name.endswith("logits")]
            require_finite(logits[0], self.model)
            return batch, logits

        return run_batches(self.model, pieces, run, description)


def for_training(source: Source, task: TaskHead, seed: int) -> TaskModel:
    """A copy in float32. A task head that fits is kept, and any other is replaced by a random one."""
    if isinstance(source.origin, Checkpoint):
        task_model = _load(replace(source.origin, dtype="float32"), task, seed)
        if source.in_memory:
            task_model.model.network.load_state_dict(source.in_memory.network.state_dict(), strict=False)
        # Weights that stayed mapped from their file would follow any change to it.
        _copy_weights(task_model)
        source.require_unchanged()
        return task_model
    with tempfile.TemporaryDirectory() as folder, loading.quietly():
        source.origin.save_pretrained(folder)
        source.load().tokenizer.save_pretrained(folder)
        task_model = _load(Checkpoint(folder, device=str(source.device)), task, seed)
        _copy_weights(task_model)
    return replace(task_model, model=replace(task_model.model, name=source.name))


def _copy_weights(task_model: TaskModel) -> None:
    for parameter in task_model.network.parameters():
        parameter.data = parameter.data.clone()


def trained(source: Source, task: TaskHead) -> TaskModel:
    """Never with a random task head."""
    if task.name in source.task_models:
        return source.task_models[task.name]
    if isinstance(source.origin, Checkpoint):
        task_model = _load(source.origin, task, 0)
        if source.in_memory:  # only the task head comes from the checkpoint
            setattr(task_model.network, task_model.network.base_model_prefix, source.in_memory.network)
            task_model = replace(task_model, model=source.in_memory)
    else:
        expected = task.classes.get(type(source.origin.config), ())
        task_model = TaskModel(source.origin, source.load(), new=not isinstance(source.origin, expected))
    if task_model.new:
        raise HeadwiseError(f"{source.name} has no trained {task.name} head. {task.way_out}")
    source.task_models[task.name] = task_model
    return task_model


def language_model(source: Source) -> TaskModel:
    config = loading.load_config(source.origin) if isinstance(source.origin, Checkpoint) else source.origin.config
    masks = type(config) in MASKED_LM.classes and not getattr(config, "is_decoder", False)
    task_model = trained(source, MASKED_LM if masks else CAUSAL_LM)
    if task_model.model.abilities.causal == masks:
        raise HeadwiseError(f"The attention of {source.name} does not fit its kind of language-model head.")
    return task_model


def _load(checkpoint: Checkpoint, task: TaskHead, seed: int) -> TaskModel:
    name = os.fspath(checkpoint.name)
    config = loading.load_config(checkpoint)
    if config.is_encoder_decoder or (type(config) not in task.classes and not checkpoint.trust_remote_code):
        raise HeadwiseError(f"{name} is a {config.model_type} model, which takes no {task.name} head here.")
    options = {"ignore_mismatched_sizes": True, **dict(task.settings)}
    network, tokenizer, commit, missing = loading.load_parts(checkpoint, task.auto, seed, **options)
    prefix = f"{network.base_model_prefix}."
    notes = loading.missing_weights([key.removeprefix(prefix) for key in missing if key.startswith(prefix)])
    if task is REGRESSION and tokenizer.pad_token is None:
        # A decoder's regressor reads the last piece that is not padding, so it must know which is.
        tokenizer.pad_token = tokenizer.eos_token or tokenizer.unk_token
    if task is REGRESSION and tokenizer.pad_token_id is not None:
        network.config.pad_token_id = tokenizer.pad_token_id
    with loading.quietly():
        model = checked_model(name, network, tokenizer, commit=commit, notes=notes)
    return TaskModel(network, model, new=any(not key.startswith(prefix) for key in missing))


def last_linear(network: hf.PreTrainedModel) -> torch.nn.Linear:
    """A regressor's output layer."""
    linears = [module for module in network.modules() if isinstance(module, torch.nn.Linear)]
    return next(module for module in reversed(linears) if module.out_features == 1)
