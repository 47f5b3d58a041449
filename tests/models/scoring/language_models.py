"""Tiny models with a language-model head, ready to score."""

from functools import cache

import transformers

from headwise.models.loading.model_source import source_of
from headwise.models.scoring.language_model import language_model
from headwise.models.tokenization.reading import Reading
from tests import tiny


@cache
def language(architecture, **changes):
    auto = transformers.AutoModelForCausalLM if is_decoder(architecture) else transformers.AutoModelForMaskedLM
    network = tiny.network(architecture, auto, **changes)
    tokenizer = tiny.tokenizer(tiny.ARCHITECTURES.get(architecture, ["bare"])[0])
    return language_model(source_of(network, tokenizer, None).read_as(Reading("auto")))


def is_decoder(architecture):
    return architecture in tiny.DECODERS or architecture not in tiny.ARCHITECTURES
