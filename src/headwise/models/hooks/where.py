"""What an edit is told about the numbers that it gets: their layer, and the text and word of each position."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import torch
from torch import Tensor

from headwise.errors import HeadwiseError, counted, quote
from headwise.models.tokenization.pieces import SPECIAL, Label

_ATTRIBUTE = "_headwise_rows"


@dataclass(frozen=True)
class LabelledRows:
    labels: Sequence[Label]
    predicting: tuple[Any, Any]
    """The rows and the places at which a prediction is read."""


def labelled(ids: Tensor, labels: Sequence[Label | None], predicting: tuple[Any, Any] = ([], [])) -> Tensor:
    """The input of a pass, with its rows' labels.

    They travel on the tensor itself, so a pass on any other input cannot be given them by mistake.
    """
    known = [label for label in labels if label is not None]
    if len(known) == len(ids):
        setattr(ids, _ATTRIBUTE, LabelledRows(known, predicting))
    return ids


class Where:
    """Where the numbers that an edit gets come from. They have a row for each input, and a column for each piece.

    The rows come in no fixed order, and a text may have several: a masked model reads it once for each piece that is
    scored. What cannot be known raises `HeadwiseError`, as the words do when you call the network yourself.

    Attributes:
        layer: the layer's number. 0 is the embeddings.
    """

    def __init__(self, layer: int, values: Tensor, ids: Tensor | None, attention_mask: Tensor | None) -> None:
        self.layer = layer
        self._shape, self._device = values.shape[:2], values.device
        self._ids = ids if ids is not None and ids.shape == self._shape else None
        self._attention_mask = attention_mask

    @property
    def ids(self) -> Tensor:
        """(row, piece): the pieces' IDs as the model reads them, with any mask token in its place."""
        if self._ids is None:
            raise HeadwiseError("where.ids is not known, since the network was not given input_ids for these states.")
        return self._ids.to(self._device)

    @cached_property
    def padding(self) -> Tensor:
        """(row, piece): true where a short row was filled up. What an edit puts there changes no result."""
        mask = self._attention_mask
        if mask is None:
            return torch.zeros(self._shape, dtype=torch.bool, device=self._device)
        if not isinstance(mask, Tensor) or mask.ndim != 2:
            raise HeadwiseError("where.padding is not known, since the attention mask is not of shape (row, piece).")
        return (mask[:, -self._shape[1] :] == 0).to(self._device)  # in generation it also covers the earlier pieces

    @property
    def text(self) -> list[str]:
        """Each row's text."""
        return [label.text for label in self._rows.labels]

    @property
    def words(self) -> list[tuple[str, ...]]:
        """The words of each row's text."""
        return [label.words for label in self._rows.labels]

    @property
    def index(self) -> list[int]:
        """For each row, the place of its text among those that were given to `score`, from 0."""
        indices = [label.index for label in self._rows.labels if label.index is not None]
        if not indices:
            raise HeadwiseError("where.index is known only in headwise.score. Tell the texts apart by where.text.")
        return indices

    @cached_property
    def word(self) -> Tensor:
        """(row, piece): each piece's word, from 0, or the first of them if it covers several.

        It is -1 for special tokens, a prompt and padding.
        """
        return self._table([label.word for label in self._rows.labels])

    @cached_property
    def predicting(self) -> Tensor:
        """(row, piece): true where the prediction of a scored piece is read.

        That is the masked position in a masked model, and the position before the piece in a decoder.
        """
        table = torch.zeros(self._shape, dtype=torch.bool)
        row, place = (torch.as_tensor(indices, dtype=torch.long).cpu() for indices in self._rows.predicting)
        table[row, place] = True
        return table.to(self._device)

    def pieces_of(self, words: int | Mapping[Any, int | Iterable[int]]) -> Tensor:
        """(row, piece): true at all the pieces of some words.

        Args:
            words: a word's number, from 0, in every text. Or a dictionary that gives each text its own number, or
                several: its keys are the texts, or their places among those that were given to `score`.
        """
        labels = self._rows.labels
        if isinstance(words, Mapping):
            keys = self.text if any(isinstance(key, str) for key in words) else self.index
            if missing := [key for key in keys if key not in words]:
                raise HeadwiseError(f"pieces_of has no entry for the text {missing[0]!r}. Give [] for no word.")
            by_row = [words[key] for key in keys]
        elif isinstance(words, Integral):
            by_row = [words] * len(labels)
        else:
            raise HeadwiseError(
                "pieces_of takes a word's number, or a dictionary from each text to its words' numbers."
            )
        covered = list[Any]()
        for label, given in zip(labels, by_row, strict=True):
            numbers = np.array(word_numbers(given, label.words))[:, None]
            covered.append(((label.word <= numbers) & (numbers <= label.last_word)).any(0))
        return self._table(covered) == 1

    @property
    def _rows(self) -> LabelledRows:
        rows = getattr(self._ids, _ATTRIBUTE, None)
        if rows is None:
            raise HeadwiseError(
                "The edit asks for the texts or words, and this pass does not know them. They are known in score, "
                "extract, judge and most studies of treebanks. Elsewhere, use where.ids."
            )
        return rows

    def _table(self, by_row: Sequence[np.ndarray]) -> Tensor:
        """A decoder's row ends with the last piece that is needed, which may be before its text does."""
        table = np.full(self._shape, SPECIAL)
        for row, values in zip(table, by_row, strict=True):
            row[: len(values)] = values[: len(row)]
        return torch.from_numpy(table).to(self._device).masked_fill(self.padding, SPECIAL)


def word_numbers(given: Any, words: Sequence[str]) -> list[int]:
    """From one word's number or several, as the user gave them."""
    given = given.tolist() if hasattr(given, "tolist") else given
    numbers = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for number in numbers:
        if isinstance(number, bool) or not isinstance(number, Integral) or not 0 <= int(number) < len(words):
            raise HeadwiseError(
                f"There is no word {number!r} in {quote(' '.join(words))}, which has {counted(len(words), 'word')}. "
                "Give a word's number, counted from 0."
            )
    return [int(number) for number in numbers]
