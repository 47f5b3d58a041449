"""The items of one experiment: which of them are scored, and which choose the heads for those."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from headwise.corpora.contrasts import Contrast
from headwise.stats.bootstrap import content_key

if TYPE_CHECKING:
    from headwise.models.patching.rows import PatchingRow


@dataclass(frozen=True)
class Item:
    contrast: Contrast
    rows: "list[PatchingRow]"
    key: str
    """The same for contrasts that are no independent evidence of each other. They are split and resampled together."""
    value: str = ""
    """Under mean patching, the subject's value, such as `Plur`."""

    @property
    def is_apart(self) -> bool:
        """In a decoder, the last piece before the answer may be the cue itself."""
        return not any((regions["cue"] & regions["answer"]).any() for regions in (row.regions() for row in self.rows))

    @property
    def is_realigned(self) -> bool:
        return any(row.realignment for row in self.rows)

    def has(self, region: str) -> bool:
        """Whether its states can be patched there. Those of one piece cannot stand in for those of two."""
        return self.is_apart and not self.is_realigned and bool(self.rows[0].regions()[region].any())


@dataclass(frozen=True)
class ItemSample:
    """The items are split in two. Of given contrasts one part only chooses. Under mean patching each half chooses
    for the other, so that all items are scored."""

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
    def half(self) -> np.ndarray:
        """For each item, 0 or 1. Under mean patching the sentences of each value are dealt out in turn."""
        if not self.feature:
            return self.chooses.astype(int)
        dealt, half_of = Counter[str](), dict[str, int]()
        for item in self.items:
            if item.key not in half_of:
                half_of[item.key] = dealt[item.value] % 2
                dealt[item.value] += 1
        return np.array([half_of[item.key] for item in self.items])

    @cached_property
    def chooses_for(self) -> np.ndarray:
        """(scored item, item): whether the second helps to choose the heads for the first."""
        return self.half[: len(self.scored), None] != self.half

    @cached_property
    def is_distant(self) -> np.ndarray:
        """For each item, whether a word stands between its controller and its answer."""
        return np.array([not item.rows[0].is_adjacent for item in self.items])

    def donors(self, *, same_value: bool = False, region: str = "") -> np.ndarray:
        """(item, item): those whose mean is patched in. They are of its own half, since a head that the other half
        chose for a chance difference between the values would otherwise get that very difference."""
        keys, values = np.array([(item.key, item.value) for item in self.items]).T
        has_region = np.array([not region or item.has(region) for item in self.items])
        others = (self.half[:, None] == self.half) & (keys[:, None] != keys)
        return others & has_region & ((values[:, None] == values) == same_value)

    def has_means(self, region: str = "") -> np.ndarray:
        """For each item, whether both values have a mean for it."""
        other, own = (self.donors(same_value=same, region=region).sum(1) for same in (False, True))
        return np.minimum(other, own) > 0

    def having(self, region: str) -> np.ndarray:
        """For each scored item, whether that region of it can be patched."""
        has_region = np.array([item.has(region) for item in self.scored])
        return has_region & self.has_means(region) if self.feature else has_region


def in_turns(items: Sequence[Item], seed: int) -> list[Item]:
    """In a random order that does not depend on the model. Every key has its turn before any has a second."""
    shuffled = sorted(items, key=lambda item: (content_key(seed, item.key), content_key(seed, item.contrast.words)))
    return taking_turns(shuffled, lambda item: item.key)


def taking_turns(items: Sequence[Item], kind_of: Callable[[Item], str]) -> list[Item]:
    """The first item of each kind, then the second of each, and so on."""
    seen, turns = Counter[str](), []
    for item in items:
        seen[kind_of(item)] += 1
        turns.append(seen[kind_of(item)])
    return [items[at] for at in np.argsort(turns, kind="stable")]
