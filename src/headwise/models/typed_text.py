"""A text as it was typed, or a pair of texts: the model reads it unchanged, and its pieces are grouped into words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import regex

from headwise.errors import HeadwiseError, quote
from headwise.models.model import Model
from headwise.models.pairs import pair_pieces, tokenise_pairs
from headwise.models.pieces import SPECIAL, Pieces, too_long

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_SEGMENTED = regex.compile(rf"{_UNSPACED} {_UNSPACED}")
_RUN = r"{0}+(?:(?:['’]|(?<=\d)[.,](?=\d)){0}+)*|(?=\S)\X"
_WORD = regex.compile(_RUN.format(r"\w"))
_WORD_OR_CHARACTER = regex.compile(_RUN.format(rf"(?:(?!{_UNSPACED})\w)"))


@dataclass(frozen=True)
class TypedText:
    pieces: Pieces
    """Each special token is a word of its own here, so that every row of a map keeps its sum."""
    spellings: list[str]
    """Each piece's."""
    words: list[str]
    sentence: list[int]
    """Each word's: 1 or 2, or 0 for a special token."""


def read_typed(model: Model, texts: Sequence[str]) -> TypedText:
    tokenizer, gap = model.tokenizer, 0
    if len(texts) == 2:
        encoded, gap = tokenise_pairs(tokenizer, [(texts[0], texts[1])], None)
    else:
        options = {"truncation": False, "padding": False, "verbose": False}
        encoded = tokenizer(list(texts), split_special_tokens=True, return_offsets_mapping=True, **options)
    read, offsets = pair_pieces(encoded, 0), np.array(encoded["offset_mapping"][0]).reshape(-1, 2)
    if not set(range(len(texts))) <= set(read.word.tolist()):
        raise HeadwiseError(f"The tokenizer of {model.name} deletes a whole sentence of {quote(' '.join(texts))}.")
    if reason := too_long(read, model.max_pieces):
        raise HeadwiseError(f"{quote(texts[0])} cannot be read: {reason}. Shorten it.")
    model.require_known([read])

    spellings = tokenizer.convert_ids_to_tokens(read.ids.tolist())
    owners = {at: (0, at, at, spellings[at]) for at in np.flatnonzero(read.word == SPECIAL).tolist()}
    for number, text in enumerate(texts):
        own = np.flatnonzero(read.word == number)
        for at, (start, end) in zip(own.tolist(), _words_of(text, (offsets[own] - gap * number).clip(0)), strict=True):
            owners[at] = (number + 1, start, end, text[start:end])
    words = {owner: at for at, owner in enumerate(dict.fromkeys(owners[at] for at in range(len(read))))}
    word = np.array([words[owners[at]] for at in range(len(read))], np.int32)
    return TypedText(
        Pieces(read.ids, word, read.types), spellings, [own[3] for own in words], [own[0] for own in words]
    )


def _words_of(text: str, offsets: np.ndarray) -> list[tuple[int, int]]:
    """Each piece's word, in characters. Words that share a piece become one, and a lone space joins the next."""
    pattern = _WORD if _SEGMENTED.search(text) else _WORD_OR_CHARACTER
    starts, ends = np.array([match.span() for match in pattern.finditer(text)]).T
    first = np.searchsorted(ends, offsets[:, 0], side="right").clip(max=len(ends) - 1)
    last = np.maximum(first, np.searchsorted(starts, offsets[:, 1]) - 1)
    opens = np.ones(len(ends), dtype=bool)
    for one, other in zip(first, last, strict=True):
        opens[one + 1 : other + 1] = False
    group = opens.cumsum() - 1
    group_ends = ends[np.append(opens[1:], True)]
    return list(zip(starts[opens][group[first]].tolist(), group_ends[group[first]].tolist(), strict=True))
