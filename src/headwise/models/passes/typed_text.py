"""A text as it was typed, or a pair of texts: the model reads it unchanged, and its pieces are grouped into words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from headwise.errors import HeadwiseError, quote
from headwise.models.model import Model
from headwise.models.tokenization.aligning import joined
from headwise.models.tokenization.encoding import Encoder
from headwise.models.tokenization.offsets import Span
from headwise.models.tokenization.pieces import SPECIAL, Pieces, too_long
from headwise.models.tokenization.reading import Tally
from headwise.models.tokenization.words import find_words

MASK = "[MASK]"
"""Stands for the mask token, however the tokenizer spells that."""


@dataclass(frozen=True)
class TypedText:
    pieces: Pieces
    """Each special piece is a word of its own here, so that every row of a map keeps its sum."""
    spellings: list[str]
    """Each piece's."""
    words: list[str]
    sentence: list[int]
    """Each word's: 1 or 2, or 0 for a special piece."""
    tally: Tally


def read_typed(model: Model, typed: Sequence[str | Sequence[str]]) -> TypedText:
    """One text or two. One that comes as a list of words is joined by spaces, and keeps those words."""
    mask = model.tokenizer.mask_token
    texts, spans = zip(*(_text_and_words(text, mask) for text in typed), strict=True)
    has_mask = bool(mask) and any(mask in text for text in texts)
    encoded = Encoder(model.tokenizer, model.frame)(texts, spans, mask=has_mask)
    read = encoded.pieces
    if not set(range(len(texts))) <= set(read.word.tolist()):
        raise HeadwiseError(f"The tokenizer of {model.name} deletes a whole sentence of {quote(' '.join(texts))}.")
    if reason := too_long(read, model.max_pieces):
        raise HeadwiseError(f"{quote(texts[0])} cannot be read: {reason}. Shorten it.")
    model.require_known([read])

    spellings = list(model.tokenizer.convert_ids_to_tokens(read.ids.tolist()))
    owners = {at: (0, at, at, spellings[at]) for at in np.flatnonzero(read.word == SPECIAL).tolist()}
    for number, text in enumerate(texts):
        places = np.flatnonzero(read.word == number)
        word_spans = _words_of(spans[number], encoded.characters[places])
        for at, (start, end) in zip(places.tolist(), word_spans, strict=True):
            owners[at] = (number + 1, start, end, text[start:end])
        lost = [span for span in spans[number] if not any(start <= span[0] < end for start, end in word_spans)]
        if lost and not isinstance(typed[number], str):
            raise HeadwiseError(
                f"The tokenizer of {model.name} deletes {text[slice(*lost[0])]!a}. Leave that word out."
            )
    words = {owner: at for at, owner in enumerate(dict.fromkeys(owners[at] for at in range(len(read))))}
    word = np.array([words[owners[at]] for at in range(len(read))], np.int32)
    forms, sentences = [form for *_, form in words], [sentence for sentence, *_ in words]
    return TypedText(replace(read, word=word), spellings, forms, sentences, model.tally([read]))


def _text_and_words(typed: str | Sequence[str], mask: str | None) -> tuple[str, list[Span]]:
    if isinstance(typed, str):
        text = typed.replace(MASK, mask or MASK)
        return text, find_words(text, mask)
    return joined([word.replace(MASK, mask or MASK) for word in typed])


def _words_of(words: Sequence[Span], offsets: np.ndarray) -> list[Span]:
    """Each piece's word, in characters. Words that share a piece become one, and a lone space joins the next."""
    starts, ends = np.array(words).T
    first = np.searchsorted(ends, offsets[:, 0], side="right").clip(max=len(ends) - 1)
    last = np.maximum(first, np.searchsorted(starts, offsets[:, 1]) - 1)
    opens = np.ones(len(ends), dtype=bool)
    for one, other in zip(first, last, strict=True):
        opens[one + 1 : other + 1] = False
    group = opens.cumsum() - 1
    group_ends = ends[np.append(opens[1:], True)]
    return list(zip(starts[opens][group[first]].tolist(), group_ends[group[first]].tolist(), strict=True))
