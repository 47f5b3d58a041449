"""Try on a model what a study needs of it. A trial raises `HeadwiseError` if the model falls short."""

from collections.abc import Callable
from functools import partial

from headwise.errors import HeadwiseError
from headwise.models.batches import make_batch
from headwise.models.loading import quietly
from headwise.models.pairs import encode_pairs
from headwise.models.sites import find_sites
from headwise.models.source import Source
from headwise.models.states import HiddenStates
from headwise.models.task_heads import ANSWERING, REGRESSION, TaskHead, for_training, language_model, trained

_WORDS = ("The", "old", "map", ".")


def _states(source: Source) -> None:
    model = source.load()
    HiddenStates().reader(model)(make_batch(model, model.align([_WORDS]).pieces, [0]))


def _language_model(source: Source) -> None:
    model = language_model(source).model
    if not model.abilities.causal and model.tokenizer.mask_token_id is None:
        raise HeadwiseError(f"The tokenizer of {model.name} has no mask token.")


def _training(task: TaskHead, source: Source) -> None:
    task_model = for_training(source, task, 0)
    pair = encode_pairs(task_model.model, [(_WORDS[0], _WORDS[1])])
    with quietly():
        task_model.network(**make_batch(task_model.model, pair, [0]).inputs)


TRIALS: dict[str, Callable[[Source], object]] = {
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
