"""A text that is longer than the model's window is scored in overlapping windows, each piece in exactly one.

Every window has the text's frame around it: the start token, the prompt, the tokenizer's own special pieces.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from headwise.models.tokenization.pieces import SPECIAL, Pieces, window_size


@dataclass(frozen=True)
class ScoringWindow:
    pieces: Pieces
    places: np.ndarray
    """Where each of its pieces stands in the whole text."""
    scored: np.ndarray
    """Which of its pieces get their score here. The others are context."""


def windows_of(text: Pieces, max_pieces: int | None, *, causal: bool) -> Iterator[ScoringWindow]:
    """A text that fits is its own only window."""
    everywhere = np.arange(len(text))
    if len(text) <= window_size(max_pieces):
        yield ScoringWindow(text, everywhere, np.ones(len(text), dtype=bool))
        return
    own, frame = everywhere[text.word != SPECIAL], everywhere[text.word == SPECIAL]
    stretches = _for_decoder if causal else _for_masked_model
    for shown, scored in stretches(len(own), window_size(max_pieces) - len(frame)):
        places = np.union1d(frame, own[shown])
        label = None if text.label is None else text.label.at(places)
        yield ScoringWindow(
            Pieces(text.ids[places], text.word[places], label=label), places, np.isin(places, own[scored])
        )


def _for_decoder(length: int, room: int) -> Iterator[tuple[slice, slice]]:
    """The pieces that each window shows, and those that it scores: all of the first, and each later one's second half.

    Where a window lies does not depend on the text's length, so no score depends on what follows. One more piece is
    shown than fits. It is never run, and only tells whether the last word goes on.
    """
    step = room // 2
    for start in range(0, length - room + step, step):
        end = start + room
        yield slice(start, end + 1), slice(end - step if start else 0, end)


def _for_masked_model(length: int, room: int) -> Iterator[tuple[slice, slice]]:
    """Every window is full, and scores its middle half. The first and last also score the text's two ends."""
    step = room // 2
    margin, done = (room - step) // 2, 0
    while done < length:
        start = min(max(done - margin, 0), length - room)
        end = length if start + room == length else start + margin + step
        yield slice(start, start + room), slice(done, end)
        done = end
