"""Where every head looks from the answer's place, in a few of the contrasts."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from headwise.models.model import Model
from headwise.models.passes.batches import make_batch
from headwise.models.passes.signals import SignalReader
from headwise.models.patching.counterparts import UNMATCHED
from headwise.models.patching.rows import PatchingRow
from headwise.studies.patch.sample import Item

_EXAMPLES = 3
_CELLS = 1_500_000
"""Heads × pieces, for all the examples but the first."""


def looks(model: Model, items: Sequence[Item], gaps: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    """The examples' pieces, and the attention on them as (layer, head, piece). Their gaps are near the median."""
    usual = np.argsort(np.abs(gaps - np.median(gaps)), kind="stable")
    chosen = sorted((items[at] for at in usual), key=lambda item: not item.has("between"))[:_EXAMPLES]
    lengths = np.cumsum([len(item.rows[0].context) for item in chosen])
    chosen = chosen[: max(1, int((lengths * model.abilities.layers * model.abilities.heads <= _CELLS).sum()))]
    reader, tables = SignalReader(model), []

    def attention_in(item: Item) -> Tensor:
        layers, place = list[Tensor](), int(item.rows[0].place.min())
        reader.read(make_batch(model, [item.rows[0].context], [0]), lambda _, maps: layers.append(maps[0, 0, :, place]))
        return torch.stack(layers)

    for item in chosen:
        row, spell = item.rows[0], lambda ids: [model.tokenizer.decode([piece]).strip() for piece in ids.tolist()]
        texts = {"piece": spell(row.context.ids), "other_piece": [""] * len(row.context)}
        for counterpart, pieces in _with_the_unmatched(row):
            texts["other_piece"][counterpart] = model.tokenizer.decode(pieces).strip()
        position = np.arange(len(row.context))
        about = {"contrast": item.contrast.id, "position": position + 1}
        tables.append(pd.DataFrame(about | texts | {"looking": position == row.place.min(), "cue": row.cue}))
    return pd.concat(tables), torch.cat([attention_in(item) for item in chosen], dim=-1).cpu().numpy()


def _with_the_unmatched(row: PatchingRow) -> Iterator[tuple[int, list[int]]]:
    """Each piece of the other context, by its counterpart, with those before it that have none."""
    pieces = []
    for piece, counterpart in zip(row.other_ids.tolist(), row.counterparts.tolist(), strict=True):
        pieces.append(piece)
        if counterpart != UNMATCHED:
            yield counterpart, pieces
            pieces = []
