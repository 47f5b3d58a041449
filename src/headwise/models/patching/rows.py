"""Two contexts with their answers, as inputs that match piece for piece."""

from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from headwise.models.encoding import Encoder
from headwise.models.model import Model
from headwise.models.offsets import UnreadableError
from headwise.models.pieces import SPECIAL, Pieces, too_long
from headwise.models.words import spaced_words

Around = tuple[str, str]
"""The text before the answer, and after it."""


class Unaligned(Exception):
    """With the reason."""


@dataclass(frozen=True)
class Row:
    """One input in both contexts. Its measure is the sum of `sign` × the log-probability of `target` at `place`."""

    context: Pieces
    other_ids: np.ndarray
    place: np.ndarray
    target: np.ndarray
    sign: np.ndarray

    def regions(self) -> dict[str, np.ndarray]:
        """The pieces that differ, those at which the answer is read, and the others between them."""
        position, cue = np.arange(len(self.context)), self.context.ids != self.other_ids
        answer = np.isin(position, self.place)
        ends = position[cue | answer]
        return {"cue": cue, "between": (ends[0] < position) & (position < ends[-1]) & ~cue & ~answer, "answer": answer}


class RowMaker:
    def __init__(self, model: Model) -> None:
        self._model, self._encode, self._causal = model, Encoder(model.tokenizer, model.frame), model.abilities.causal

    def __call__(self, context: Around, other_context: Around, answers: list[str]) -> list[Row]:
        """One row if a single pass scores both answers, and else one for each. The second answer counts negatively."""
        rows = [self._row(context, other_context, answer, sign) for answer, sign in zip(answers, (1, -1), strict=False)]
        if len(rows) == 1:
            return rows
        short, long = sorted(rows, key=lambda row: len(row.context))
        if np.array_equal(short.target, long.target):
            raise Unaligned("the tokenizer gives its two answers the same pieces")
        n = len(short.context) if self._causal else len(long.context)
        if np.array_equal(short.context.ids, long.context.ids[:n]) and np.array_equal(
            short.other_ids, long.other_ids[:n]
        ):
            both = {name: np.concatenate([getattr(row, name) for row in rows]) for name in ("place", "target", "sign")}
            return [replace(long, **both)]  # type: ignore[arg-type]
        return rows

    def _row(self, context: Around, other_context: Around, answer: str, sign: int) -> Row:
        (pieces, place, target), (other, other_place, other_target) = (
            self._read(around, answer) for around in (context, other_context)
        )
        if len(pieces) != len(other) or not np.array_equal(place, other_place):
            raise Unaligned("its two contexts differ in their number of pieces")
        if not np.array_equal(target, other_target):
            raise Unaligned("an answer has other pieces in the other context")
        if np.array_equal(pieces.ids, other.ids):
            raise Unaligned("its two contexts have the same pieces" + " before the answer" * self._causal)
        return Row(pieces, other.ids, place, target, np.full(len(place), sign))

    def _read(self, around: Around, answer: str) -> tuple[Pieces, np.ndarray, np.ndarray]:
        """The input, the places where the answer is predicted, and its pieces."""
        tokenizer, parts = self._model.tokenizer, (around[0], answer, "" if self._causal else around[1])
        offsets = accumulate(map(len, parts), initial=0)
        words = [(at + a, at + b) for part, at in zip(parts, offsets, strict=False) for a, b in spaced_words(part)]
        try:
            encoded = self._encode(["".join(parts)], None if tokenizer.is_fast else [words])
        except UnreadableError as error:
            raise Unaligned(error.reason) from error
        pieces, (starts, ends) = encoded.pieces, encoded.characters.T
        if reason := too_long(pieces, self._model.max_pieces):
            raise Unaligned(reason)
        first, last, ordinary = len(around[0].rstrip()), len(around[0] + answer), pieces.word != SPECIAL
        place = np.flatnonzero(ordinary & (first <= starts) & (starts < last))
        if not len(place) or any((ordinary & (starts < edge) & (edge < ends)).any() for edge in (first, last)):
            raise Unaligned("an answer shares a piece with the text beside it")
        ids, target = pieces.ids.copy(), pieces.ids[place]
        if tokenizer.unk_token_id in target:
            raise Unaligned("an answer holds the tokenizer's unknown token")
        if not self._causal:
            ids[place] = tokenizer.mask_token_id
            return Pieces(ids, pieces.word), place, target
        if not place[0]:
            raise Unaligned("nothing comes before its answer")
        return Pieces(ids[: place[-1]], pieces.word[: place[-1]]), place - 1, target
