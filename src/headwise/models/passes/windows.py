"""A question with its context, in overlapping windows where the context is too long for one input."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headwise.errors import HeadwiseError
from headwise.models.model import Model
from headwise.models.tokenization.encoding import Encoder
from headwise.models.tokenization.pieces import Pieces
from headwise.models.tokenization.words import find_words

OVERLAP = 128
LONGEST_ANSWER = 30
"""In pieces."""


@dataclass(frozen=True)
class Window:
    question: int
    pieces: Pieces
    characters: np.ndarray
    """(piece of the context, 2): where each starts and ends in it."""
    holds: tuple[float, float]
    """The characters of the context that the window covers."""

    @property
    def context(self) -> np.ndarray:
        return np.flatnonzero(self.pieces.word == 1)

    def pieces_of(self, start: int, end: int) -> tuple[int, int]:
        """The first and last piece of these characters, or (0, 0) unless the window holds them all."""
        inside = self.context[(self.characters[:, 1] > start) & (self.characters[:, 0] < end)]
        whole = len(inside) and self.holds[0] <= start and end <= self.holds[1]
        return (int(inside[0]), int(inside[-1])) if whole else (0, 0)

    def best_span(self, starts: np.ndarray, ends: np.ndarray) -> tuple[float, int, int]:
        """The highest sum of a start's and an end's logit within the context, and its characters."""
        sums = starts[self.context, None] + ends[self.context]
        span = np.arange(len(sums)) - np.arange(len(sums))[:, None]
        sums[(span < 0) | (span >= LONGEST_ANSWER)] = -np.inf
        first, last = np.unravel_index(sums.argmax(), sums.shape)
        return float(sums[first, last]), int(self.characters[first, 0]), int(self.characters[last, 1])


def make_windows(model: Model, questions: Sequence[tuple[str, str]], max_length: int) -> tuple[list[Window], int]:
    """The windows of each (question, context), and how many questions were cut to leave the context half the room."""
    windows, cut, encode = [], 0, Encoder(model.tokenizer, model.frame)
    for index, (question, text) in enumerate(questions):
        # A tokenizer without offsets places its pieces by words, so its answers are whole words.
        words = None if model.tokenizer.is_fast else [[(0, len(question))], find_words(text) or [(0, len(text))]]
        encoded = encode((question, text), words)
        whole, characters = encoded.pieces, encoded.characters
        context, surplus = np.flatnonzero(whole.word == 1), np.flatnonzero(whole.word == 0)[max_length // 2 - 4 :]
        if not len(context):
            raise HeadwiseError(f"The tokenizer deletes the whole context of {question!r}.")
        surplus = surplus if len(whole) > max_length else surplus[:0]
        fixed = np.setdiff1d(np.flatnonzero(whole.word != 1), surplus)
        room, cut = max_length - len(fixed), cut + bool(len(surplus))
        overlap = min(OVERLAP, room // 2)
        for start in range(0, max(1, len(context) - overlap), room - overlap):
            shown = context[start : start + room]
            kept = np.union1d(fixed, shown)
            pieces = Pieces(whole.ids[kept], whole.word[kept], None if whole.types is None else whole.types[kept])
            # What the tokenizer deletes at either end of the context is still in its first or last window.
            holds = (
                0 if start == 0 else characters[shown[0], 0],
                np.inf if shown[-1] == context[-1] else characters[shown[-1], 1],
            )
            windows.append(Window(index, pieces, characters[shown], holds))
    model.require_known([window.pieces for window in windows])
    return windows, cut
