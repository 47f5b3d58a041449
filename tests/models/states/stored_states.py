"""Hidden states, read back from the store."""

import torch

from headwise.models.loading.model_source import source_of
from headwise.models.states import store
from headwise.models.states.hidden_states import HiddenStates, as_states


def states(model, texts, tokenizer=None, lexical=False):
    [[found]] = store.open_stores([source_of(model, tokenizer, None)], [("texts", texts)], HiddenStates(lexical))
    return [as_states(found.get(index, "states")).clone() for index in range(len(texts))]


def equal(some, others):
    return all(torch.equal(one, other) for one, other in zip(some, others, strict=True))
