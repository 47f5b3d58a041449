"""What is asked of a language model: texts to score, and the batches that they become."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from headwise.models.tokenization.pieces import Label, Pieces


@dataclass(frozen=True, slots=True)
class Request:
    text: Pieces
    scored: np.ndarray
    """Which of its pieces."""
    slot: int
    """Where its answers go: that of piece i to `slot + i`."""
    off: np.ndarray | None
    """(layer, head): the heads to switch off."""
    is_whole: bool = False
    """Whether the whole text was asked for, and not only some of its words."""


@dataclass(frozen=True)
class Queries:
    """One batch of inputs. Each query asks how likely its `target` is at (`row`, `place`)."""

    ids: np.ndarray
    """(row, piece)"""
    row: np.ndarray
    place: np.ndarray
    target: np.ndarray
    slots: np.ndarray
    lengths: np.ndarray | None = None
    """Of the rows, where some are padded."""
    sees: np.ndarray | None = None
    """(row, query, key), where a row is a tree of prefixes: whether the key is the query or comes before it."""
    off: np.ndarray | None = None
    """(row, layer, head)"""
    labels: Sequence[Label | None] | None = None
    """Of the rows, where each is one text."""

    @staticmethod
    def joined(parts: Sequence["Queries"], pad_id: int) -> "Queries":
        """Batches without padding or trees of prefixes as one, padded to the longest."""
        if len(parts) == 1:
            return parts[0]
        lengths = np.concatenate([np.full(len(part), part.ids.shape[1]) for part in parts])
        ids = np.full((len(lengths), lengths.max()), pad_id, parts[0].ids.dtype)
        ids[np.arange(lengths.max()) < lengths[:, None]] = np.concatenate([part.ids.ravel() for part in parts])
        first_rows = np.cumsum([0, *map(len, parts[:-1])])
        off = [part.off for part in parts if part.off is not None]
        return Queries(
            ids,
            np.concatenate([first + part.row for first, part in zip(first_rows, parts, strict=True)]),
            np.concatenate([part.place for part in parts]),
            np.concatenate([part.target for part in parts]),
            np.concatenate([part.slots for part in parts]),
            lengths=lengths,
            off=np.concatenate(off) if off else None,
            labels=[label for part in parts for label in part.labels or [None] * len(part)],
        )

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: slice) -> "Queries":
        """For a batch that has to be run in parts."""
        kept = (rows.start <= self.row) & (self.row < rows.stop)
        by_row = {name: getattr(self, name) for name in ("ids", "lengths", "sees", "off", "labels")}
        return replace(
            self,
            row=self.row[kept] - rows.start,
            place=self.place[kept],
            target=self.target[kept],
            slots=self.slots[kept],
            **{name: values[rows] for name, values in by_row.items() if values is not None},
        )
