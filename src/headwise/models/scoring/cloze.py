"""Pseudo-log-likelihood (Salazar et al. 2020): a masked model reads a text once for each piece, with it masked."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from headwise.models.model import Model
from headwise.models.scoring.queries import Queries, Request

_PIECES_AT_ONCE = 2**22
"""So many pieces of masked copies exist at a time."""


def plan(model: Model, requests: Sequence[Request], budget: int, *, whole_words: bool) -> Iterator[Queries]:
    """A batch holds inputs of one length, so nothing is padded. The longest go first."""
    ordered = sorted(requests, key=lambda request: (-len(request.text), request.text.ids.tobytes()))
    for length, of_length in groupby(ordered, key=lambda request: len(request.text)):
        alike, step = list(of_length), max(1, _PIECES_AT_ONCE // length**2)
        for start in range(0, len(alike), step):
            yield from _batches(model, alike[start : start + step], max(1, budget // length), whole_words)


def _batches(model: Model, requests: Sequence[Request], rows: int, whole_words: bool) -> Iterator[Queries]:
    ids, word = np.stack([r.text.ids for r in requests]), np.stack([r.text.word for r in requests])
    text, place = np.stack([request.scored for request in requests]).nonzero()
    position = np.arange(ids.shape[1])
    hidden = position == place[:, None]
    if whole_words:
        hidden |= (position > place[:, None]) & (word[text] == word[text, place][:, None])
    copies = np.where(hidden, model.tokenizer.mask_token_id, ids[text])
    off = None if requests[0].off is None else np.stack([request.off for request in requests])  # type: ignore[misc]
    heads = np.zeros(len(ids), int) if off is None else np.unique(off, axis=0, return_inverse=True)[1].ravel()

    # Two texts that differ only in the masked piece give the same input, which is run once.
    _, first, same = np.unique(
        np.column_stack([copies, place, heads[text]]), axis=0, return_index=True, return_inverse=True
    )
    by_input = np.argsort(same := same.ravel(), kind="stable")
    bounds = np.searchsorted(same[by_input], np.arange(0, len(first) + rows, rows))
    slots = np.array([request.slot for request in requests])[text] + place
    for number, start in enumerate(range(0, len(first), rows)):
        inputs, asked = first[start : start + rows], by_input[bounds[number] : bounds[number + 1]]
        yield Queries(
            copies[inputs],
            same[asked] - start,
            place[asked],
            ids[text[asked], place[asked]],
            slots[asked],
            off=None if off is None else off[text[inputs]],
        )
