"""The items of one experiment: which of them are scored, and which choose the heads for those."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from headwise.corpora.contrasts import Contrast
from headwise.stats.bootstrap import content_key

if TYPE_CHECKING:
    from headwise.models.patching.rows import Row


@dataclass(frozen=True)
class Item:
    contrast: Contrast
    rows: "list[Row]"
    key: str
    """The same for contrasts that are no independent evidence of each other. They are split and resampled together."""
    value: str = ""
    """Under mean patching, the subject's value, such as `Plur`."""

    @property
    def is_apart(self) -> bool:
        """In a decoder, the last piece before the answer may be the cue itself."""
        return not any((regions["cue"] & regions["answer"]).any() for regions in (row.regions() for row in self.rows))

    def has(self, region: str) -> bool:
        return self.is_apart and bool(self.rows[0].regions()[region].any())


@dataclass(frozen=True)
class Sample:
    """Given contrasts are split in two. Under mean patching all items are scored, each by what the others choose."""

    scored: list[Item]
    only_choosing: list[Item]
    feature: str = ""
    """Under mean patching, the one whose two values the items have."""

    @cached_property
    def items(self) -> list[Item]:
        return [*self.scored, *self.only_choosing]

    @cached_property
    def weights(self) -> np.ndarray:
        """For each item, 1 on average. The two values weigh equally, however many items each has."""
        counts = Counter(item.value for item in self.items)
        return np.array([len(self.items) / (len(counts) * counts[item.value]) for item in self.items])

    @cached_property
    def chooses(self) -> np.ndarray:
        """For each item, whether it helps to choose heads."""
        return np.arange(len(self.items)) >= (0 if self.feature else len(self.scored))

    @cached_property
    def chooses_for(self) -> np.ndarray:
        """(scored item, item): whether the second helps to choose heads and means for the first."""
        keys = np.array([item.key for item in self.items])
        return self.chooses & (keys[: len(self.scored), None] != keys)

    @cached_property
    def is_distant(self) -> np.ndarray:
        """For each item, whether a word stands between its controller and its answer."""
        return np.array([not item.rows[0].is_adjacent for item in self.items])

    def donors(self, *, same_value: bool = False, region: str = "") -> np.ndarray:
        """(scored item, item): those whose mean is patched in."""
        values = np.array([item.value for item in self.items])
        has_region = np.array([not region or item.has(region) for item in self.items])
        return self.chooses_for & has_region & ((values[:, None] == values) == same_value)

    def having(self, region: str) -> np.ndarray:
        """For each scored item, whether that region of it can be patched."""
        has_region = np.array([item.has(region) for item in self.scored])
        return has_region & self.donors(region=region).any(1) if self.feature else has_region


def in_turns(items: Sequence[Item], seed: int) -> list[Item]:
    """In a random order that does not depend on the model. Every key has its turn before any has a second."""
    shuffled = sorted(items, key=lambda item: (content_key(seed, item.key), content_key(seed, item.contrast.words)))
    seen, turns = Counter[str](), []
    for item in shuffled:
        seen[item.key] += 1
        turns.append(seen[item.key])
    return [shuffled[at] for at in np.argsort(turns, kind="stable")]
