"""The item: the unit of evidence. Copies of a sentence are one item, and so are the rows that a user labels alike.

An item stays whole in every split, fold and resample, and counts once towards the number that a verdict needs.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from headwise.stats.bootstrap import Estimate, content_key, resampled_sums
from headwise.stats.bootstrap_after_choice import assign_folds


@dataclass(frozen=True)
class Items:
    """Which records belong together. Nothing here depends on the records' order, their IDs or their files' names."""

    keys: tuple[str, ...]
    """Each record's item, named by the least of the item's texts. `Items.of(keys)` gives the same items again."""
    numbers: np.ndarray
    """Each record's item, numbered from 0 in the order of the keys."""

    @classmethod
    def of(cls, texts: Iterable[str | Sequence[str]], labels: Iterable[Hashable] | None = None) -> "Items":
        """Records are one item if they share a text or a label, also by way of other records.

        `texts`: for each record its text, or several texts, such as a contrast's two contexts. A `content_key` may
        stand for a text. `labels`: the user's own name for each record's item; None and "" are no label.
        """
        own_texts = [(text,) if isinstance(text, str) else tuple(text) for text in texts]
        own_labels = [None] * len(own_texts) if labels is None else list(labels)
        groups = _joined(own_texts, own_labels)
        least: dict[int, str] = {}
        for group, some in zip(groups, own_texts, strict=True):
            least[group] = min(least.get(group, some[0]), *some)
        keys = tuple(least[group] for group in groups)
        number_of = {key: number for number, key in enumerate(sorted(least.values()))}
        return cls(keys, np.array([number_of[key] for key in keys], dtype=np.int64))

    @property
    def count(self) -> int:
        return int(self.numbers.max(initial=-1)) + 1

    def count_among(self, records: np.ndarray) -> int:
        """The items that these records, given as indices or as a mask, belong to."""
        return len(np.unique(self.numbers[records]))

    def folds(self, seed: int) -> np.ndarray:
        """Each record's fold."""
        return assign_folds(self.count, seed)[self.numbers]

    def folds_by_key(self, n_folds: int, seed: int) -> np.ndarray:
        """Each record's fold from its item's key alone, so that it is the same in any sample. Their sizes vary."""
        return np.array([int(content_key(seed, key), 16) % n_folds for key in self.keys], dtype=np.int64)

    def draw(self, size: int, seed: int) -> np.ndarray:
        """For each record, whether its item is among `size` that are drawn at random."""
        return np.isin(self.numbers, np.random.default_rng(seed).permutation(self.count)[:size])

    def resampled_sums(self, by_record: np.ndarray | sparse.sparray, seed: int) -> Estimate:
        """The column sums of a (record, column) matrix, with whole items resampled."""
        records = np.arange(len(self.numbers))
        members = sparse.csr_array((np.ones(len(records)), (self.numbers, records)), shape=(self.count, len(records)))
        return resampled_sums(members @ by_record, seed)


def _joined(texts: Sequence[tuple[str, ...]], labels: Sequence[Hashable]) -> list[int]:
    """A number for each record, which it has in common with all that it is joined to."""
    first_with: dict[tuple[str, Hashable], int] = {}
    links = []
    for record, (some, label) in enumerate(zip(texts, labels, strict=True)):
        marks: list[tuple[str, Hashable]] = [("text", text) for text in some]
        if label is not None and label != "":
            marks.append(("label", label))
        links += [(record, first_with.setdefault(mark, record)) for mark in marks]
    if not links:
        return []
    graph = sparse.coo_array((np.ones(len(links)), tuple(np.transpose(links))), shape=(len(texts), len(texts)))
    return connected_components(graph, directed=False)[1].tolist()
