"""Tiny language models, and their log-probabilities by plain passes."""

from functools import cache

import pytest
import torch
import transformers

import headwise
from tests import tiny

TEXTS = ["The old dog is in the garden.", "The old dog is in it.", "We, the people, can't go", "The old dog is in it."]
BOTH = pytest.mark.parametrize("architecture", ["gpt2", "bert"])


@cache
def language_model(architecture):
    """The network with its language-model head, and the model that headwise makes of it."""
    is_decoder = architecture in tiny.DECODERS
    network = tiny.network(architecture, getattr(transformers, f"AutoModelFor{'Causal' if is_decoder else 'Masked'}LM"))
    return network, headwise.load_model(network, tokenizer=tiny.tokenizer(tiny.ARCHITECTURES[architecture][0]))


@torch.no_grad()
def plain_log_probs(network, model, scored):
    """(piece, vocabulary), by one pass for each piece. A masked model has only that piece masked."""
    ids = torch.tensor(model.tokenizer.convert_tokens_to_ids(list(scored.pieces)))
    if model.abilities.causal:
        return ids, network(input_ids=ids[None]).logits[0].log_softmax(-1).roll(1, 0)
    copies = ids.repeat(len(ids), 1).fill_diagonal_(model.tokenizer.mask_token_id)
    return ids, network(input_ids=copies).logits.log_softmax(-1).diagonal().T
