"""Try on a model what a study needs of it. A trial raises `HeadwiseError` if the model falls short."""

from collections.abc import Callable
from functools import partial

from headwise.errors import HeadwiseError
from headwise.models.hooks.hook_points import find_sites
from headwise.models.loading.loader import quietly
from headwise.models.loading.model_source import ModelSource
from headwise.models.loading.task_heads import ANSWERING, REGRESSION, TaskHead, for_training, trained
from headwise.models.passes.batches import make_batch
from headwise.models.passes.pairs import encode_pairs
from headwise.models.scoring.language_model import language_model
from headwise.models.states.hidden_states import HiddenStates

_WORDS = ("The", "old", "map", ".")


def _states(source: ModelSource) -> None:
    model = source.load()
    HiddenStates().reader(model)(make_batch(model, model.align([_WORDS]).pieces, [0]))


def _language_model(source: ModelSource) -> None:
    model = language_model(source).model
    if not model.abilities.causal and model.tokenizer.mask_token_id is None:
        raise HeadwiseError(f"The tokenizer of {model.name} has no mask token.")


def _training(task: TaskHead, source: ModelSource) -> None:
    task_model = for_training(source, task, 0)
    pair = encode_pairs(task_model.model, [(_WORDS[0], _WORDS[1])])
    with quietly():
        task_model.network(**make_batch(task_model.model, pair, [0]).inputs)


TRIALS: dict[str, Callable[[ModelSource], object]] = {
    "attention": lambda source: source.load().require_attention(),
    "states": _states,
    "editing_heads": lambda source: find_sites(source.load().network),
    "language_model": _language_model,
    "answering": partial(trained, task=ANSWERING),
    "regression_training": partial(_training, REGRESSION),
    "answering_training": partial(_training, ANSWERING),
}
OF_TRAINED_HEADS = ("language_model", "answering")
"""These depend on which weights a checkpoint holds, and the others on its architecture alone."""
OF_TRAINING = ("regression_training", "answering_training")
