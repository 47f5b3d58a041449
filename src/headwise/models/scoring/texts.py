"""A text to be scored exactly as it was typed, and its words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from headwise.models.model import Model
from headwise.models.tokenization.encoding import Encoder
from headwise.models.tokenization.offsets import UnreadableError
from headwise.models.tokenization.pieces import SPECIAL, Label, Pieces, too_long
from headwise.models.tokenization.reading import Readable
from headwise.models.tokenization.words import find_words, spaced_words


@dataclass(frozen=True, slots=True)
class ReadText:
    text: str
    pieces: Pieces
    """For a masked model, `word` numbers the words within which later pieces are masked too."""
    starts: np.ndarray
    """Each piece's first character that is not a space."""

    def by_word(self, values: np.ndarray) -> list[tuple[str, float]]:
        """The words between spaces, each with the sum of its pieces' values. It is NaN if any is."""
        ordinary, firsts = self.pieces.word != SPECIAL, [start for start, _ in spaced_words(self.text)]
        word = _word_at(firsts, self.starts[ordinary])
        # A word without a piece of its own goes with the one before it.
        present, word = np.unique(word, return_inverse=True)
        bounds = [0, *(firsts[index] for index in present[1:]), len(self.text)]
        sums = np.bincount(word, values[ordinary]).tolist()
        return [(self.text[bounds[index] : bounds[index + 1]].strip(), total) for index, total in enumerate(sums)]


def read_texts(
    model: Model, texts: Iterable[str], *, windows: bool = False
) -> tuple[dict[str, ReadText], dict[str, str]]:
    """The texts that the model can read, and why it cannot read each of the others.

    `windows`: keep a text that is too long for one input. `Scorer` reads it in overlapping windows.
    """
    encode, read, refused = Encoder(model.tokenizer, model.frame), {}, {}
    is_fast, causal, longest = model.tokenizer.is_fast, model.abilities.causal, model.max_pieces
    is_edited = model.is_edited
    for text in dict.fromkeys(texts):
        try:
            encoded = encode([text], None if is_fast else [spaced_words(text)])
        except UnreadableError as error:
            refused[text] = error.reason
            continue
        pieces, starts = encoded.pieces, encoded.characters[:, 0].tolist()
        has_piece_to_score = (pieces.word[1 if causal else 0 :] != SPECIAL).any()
        if (reason := too_long(pieces, longest, windows=windows)) or not has_piece_to_score:
            refused[text] = reason or "the tokenizer leaves no piece to score"
            continue
        starts = np.array([start + text[start : start + 1].isspace() for start in starts], np.int32)
        if not causal:
            word = _word_at(_first_characters(model, text), starts)
            pieces = replace(pieces, word=np.where(pieces.word == SPECIAL, SPECIAL, word).astype(np.int32))
        if is_edited:
            pieces = replace(pieces, label=_label(text, pieces, starts, encoded.characters[:, 1]))
        read[text] = ReadText(text, pieces, starts)
    model.require_known([text.pieces for text in read.values()])
    return read, refused


def _label(text: str, pieces: Pieces, starts: np.ndarray, ends: np.ndarray) -> Label:
    spans = spaced_words(text)
    firsts, is_special = [start for start, _ in spans], pieces.word == SPECIAL
    first = np.where(is_special, SPECIAL, _word_at(firsts, starts))
    last = np.where(is_special, SPECIAL, _word_at(firsts, np.maximum(starts, ends - 1)))
    return Label(text, tuple(text[start:end] for start, end in spans), first, last)


def with_masking_words(model: Model, pieces: Sequence[Pieces], sentences: Sequence[Readable]) -> list[Pieces]:
    """For a masked model, with the words within which later pieces are masked too.

    Words that are only what stands between spaces are divided as in `read_texts`, so that a full stop is not hidden
    with the word before it. A treebank's words stay as they are.
    """
    if model.abilities.causal:
        return list(pieces)
    written = enumerate(sentence.written for sentence in sentences)
    texts = {index: text for index, (text, spans) in written if list(spans) == spaced_words(text)}
    read, _ = read_texts(model, texts.values(), windows=True)
    divided = list(pieces)
    for index, text in texts.items():
        if text in read and np.array_equal(read[text].pieces.ids, pieces[index].ids):
            divided[index] = replace(pieces[index], word=read[text].pieces.word, extra_words=None)
    return divided


def word_log_probs(log_probs: np.ndarray, pieces: Pieces, unknown_id: int | None) -> np.ndarray:
    """The sum over each word's pieces. Words that share a piece split its value equally.

    It is NaN for a word with the unknown token, whose probability is not that of the word which it stands for.
    """
    return np.where(pieces.per_word(pieces.ids == unknown_id) > 0, np.nan, pieces.sum_by_word(log_probs))


def _first_characters(model: Model, text: str) -> list[int]:
    """Of the words as Kauf and Ivanova (2023) take them, which are the tokenizer's own.

    Some tokenizers split at nothing, or only at spaces. So a word also ends at every space, and after every character
    of a script that has none.
    """
    firsts = {start for start, _ in spaced_words(text)}
    if not model.tokenizer.is_fast:
        return sorted(firsts | {start for start, _ in find_words(text)})
    own = model.tokenizer(text, add_special_tokens=False, split_special_tokens=True, verbose=False)
    starts = (own.word_to_chars(word).start for word in set(own.word_ids()) - {None})
    return sorted(firsts | {start + text[start : start + 1].isspace() for start in starts})


def _word_at(firsts: list[int], characters: np.ndarray) -> np.ndarray:
    return (np.searchsorted(firsts, characters, side="right") - 1).clip(min=0)
