"""Which piece of the context stands for each piece of the other context, where the two differ in length.

Both are read as they are, without filler and at their own positions, so the gap is the model's real one. Pieces are
matched within their region, and there word by word. A piece that has no counterpart is not patched.
"""

from collections.abc import Hashable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

UNMATCHED = -1


class PlacedPiece(NamedTuple):
    position: int
    id: int
    region: Hashable
    word: int


Stretch = Sequence[PlacedPiece]


def counterparts(context: Stretch, other: Stretch) -> np.ndarray:
    """For each piece of `other`, a position in `context`, or UNMATCHED."""
    found = np.full(len(other), UNMATCHED)
    for region in {piece.region for piece in other}:
        ours, theirs = (_words([piece for piece in side if piece.region == region]) for side in (context, other))
        for word, other_word in _matched_words(ours, theirs):
            for piece, other_piece in _matched_pieces(word, other_word):
                found[other_piece.position] = piece.position
    return found


def _words(pieces: Stretch) -> list[Stretch]:
    return [list(word) for _, word in groupby(pieces, key=lambda piece: piece.word)]


def _matched_words(ours: list[Stretch], theirs: list[Stretch]) -> list[tuple[Stretch, Stretch]]:
    """One for one, if they are equally many. Else those that are alike at either end, and the rest as if one word."""
    if len(ours) == len(theirs):
        return list(zip(ours, theirs, strict=True))
    ours, theirs, matched = list(ours), list(theirs), []
    for end in 0, -1:
        while ours and theirs and _ids(ours[end]) == _ids(theirs[end]):
            matched.append((ours.pop(end), theirs.pop(end)))
    return [*matched, ([piece for word in ours for piece in word], [piece for word in theirs for piece in word])]


def _matched_pieces(ours: Stretch, theirs: Stretch) -> list[tuple[PlacedPiece, PlacedPiece]]:
    """The last with the last, since only there has a decoder read the whole word. The others from the start."""
    if not ours or not theirs:
        return []
    return [*zip(ours[:-1], theirs[:-1], strict=False), (ours[-1], theirs[-1])]


def _ids(word: Stretch) -> list[int]:
    return [piece.id for piece in word]
