"""Which pieces make each word, when the model reads the words as running text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from transformers import PreTrainedTokenizerBase

SPECIAL = -1
MAX_PIECES = 2048
"""Whatever positions the model has: a layer's maps grow with the square, to gigabytes past this."""


@dataclass(frozen=True, slots=True)
class Pieces:
    """A sentence as the model reads it."""

    ids: np.ndarray
    word: np.ndarray
    """Each piece's word, counted from 0, or SPECIAL. Every word has at least one piece."""
    types: np.ndarray | None = None
    """Token types, for a pair of texts and a model that takes them."""

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def n_words(self) -> int:
        return int(self.word.max()) + 1

    def per_word(self, counted: np.ndarray | None = None) -> np.ndarray:
        """How many pieces each word has, or how many of those marked in `counted`."""
        keep = self.word != SPECIAL if counted is None else (self.word != SPECIAL) & counted
        return np.bincount(self.word[keep], minlength=self.n_words)


@dataclass(frozen=True)
class Alignment:
    pieces: list[Pieces]
    """The sentences that the model can read, in order."""
    refused: dict[int, str]
    """Why it cannot read each of the others, by index."""
    unknown_id: int | None

    @property
    def unknown(self) -> np.ndarray:
        """For each word of `pieces`, whether it holds the unknown token."""
        found = [sentence.per_word(sentence.ids == self.unknown_id) > 0 for sentence in self.pieces]
        return np.concatenate([np.zeros(0, dtype=bool), *found])


class _Unreadable(Exception):
    pass


def align(tokenizer: PreTrainedTokenizerBase, texts: Sequence[Sequence[str]], max_pieces: int | None) -> Alignment:
    aligner = _Aligner(tokenizer)
    alignment = Alignment([], {}, tokenizer.unk_token_id)
    for index, words in enumerate(texts):
        try:
            pieces = aligner(words)
            if reason := too_long(pieces, max_pieces):
                raise _Unreadable(reason)
            alignment.pieces.append(pieces)
        except _Unreadable as reason:
            alignment.refused[index] = str(reason)
    return alignment


def too_long(pieces: Pieces, max_pieces: int | None) -> str:
    if max_pieces is not None and len(pieces) > max_pieces:
        return f"it has {len(pieces):,} pieces and the model takes {max_pieces:,}"
    return f"it has {len(pieces):,} pieces and headwise takes {MAX_PIECES:,}" if len(pieces) > MAX_PIECES else ""


class _Aligner:
    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        self._tokenizer = tokenizer
        self._control_ids = set(tokenizer.all_special_ids)
        normalizer = tokenizer.backend_tokenizer.normalizer
        self._normalise = cache(normalizer.normalize_str) if normalizer else str

    def __call__(self, words: Sequence[str]) -> Pieces:
        # Deleted words stay out of the text: a neighbour's offsets could otherwise reach over them.
        kept = [index for index, word in enumerate(words) if not self._is_deleted(word)]
        text = " ".join(words[index] for index in kept)
        ends = np.cumsum([len(words[index]) + 1 for index in kept]) - 1
        # The text goes in whole, since `is_split_into_words` drops byte-level BPE's leading spaces.
        encoded = self._tokenizer(
            text or "a",
            return_offsets_mapping=True,
            return_special_tokens_mask=True,
            split_special_tokens=True,
            truncation=False,
            padding=False,
            verbose=False,
        )
        added = encoded["special_tokens_mask"]
        pairs: list[tuple[int, int]] = []
        for piece, span, special in zip(encoded["input_ids"], encoded["offset_mapping"], added, strict=True):
            if special:
                pairs.append((piece, SPECIAL))
            elif kept:
                word = kept[self._word_at(span, text, ends)]
                pairs += [(ordinary, word) for ordinary in self._as_text(piece, text[span[0] : span[1]])]
        self._stand_in(pairs, len(words), start=added.index(0) if 0 in added else min(1, len(added)))
        ids, word_of_piece = np.array(pairs, dtype=np.int32).T
        return Pieces(ids, word_of_piece)

    def _is_deleted(self, text: str) -> bool:
        normal = self._normalise(text)
        return normal != text and not normal.strip()

    def _word_at(self, span: tuple[int, int], text: str, ends: np.ndarray) -> int:
        """The word of the piece's last character; for a space between words, the next word."""
        start, end = span
        first, last = np.searchsorted(ends, [start, max(start, end - 1)], side="right")
        if first != last and self._normalise(text[start : ends[last - 1]]).strip():
            if text[ends[last - 1] : end].strip():
                raise _Unreadable("the tokenizer joins two of its words into one piece")
            return int(first)
        return min(int(last), len(ends) - 1)

    def _as_text(self, piece: int, source: str) -> list[int]:
        """SentencePiece vocabularies hold `<s>` as a piece, and match it in a word: spell it out."""
        if piece not in self._control_ids:
            return [piece]
        spelling = self._tokenizer.convert_ids_to_tokens(piece)
        if piece == self._tokenizer.unk_token_id and source != spelling:
            return [piece]
        model = self._tokenizer.backend_tokenizer.model
        return [token.id for character in spelling for token in model.tokenize(character)]

    def _stand_in(self, pairs: list[tuple[int, int]], n_words: int, start: int) -> None:
        """Put the unknown token in the place of each word that got no piece."""
        for missing in sorted(set(range(n_words)) - {word for _, word in pairs}):
            if self._tokenizer.unk_token_id is None:
                raise _Unreadable(f"the tokenizer deletes word {missing + 1} and has no unknown token")
            before = [at for at, (_, word) in enumerate(pairs) if word == missing - 1] if missing else []
            pairs.insert(before[-1] + 1 if before else start, (self._tokenizer.unk_token_id, missing))
