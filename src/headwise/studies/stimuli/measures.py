"""What is measured of one stimulus, and which items count as evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from headwise.corpora.stimuli.stimulus import Stimulus, Suite
from headwise.stats.bootstrap import content_key


@dataclass(frozen=True)
class RegionSurprisal:
    bits: float
    pieces: int
    """Those that were scored."""
    is_whole: bool
    """False where a decoder's first piece is part of it, which nothing predicts."""


@dataclass(frozen=True)
class Measure:
    regions: Mapping[str, RegionSurprisal]
    words: Sequence[tuple[str, float]]
    """Each with its surprisal in bits."""
    total: float
    """Of the whole sentence."""


def item_key(versions: Mapping[str, Stimulus], through: str | None = None) -> str:
    """Stands for an item's sentences: whole, or as far as a decoder has read at the end of the region `through`."""
    texts = {name: each.text[: each.region(through).end] if through else each.text for name, each in versions.items()}
    return content_key(sorted(texts.items()))


def without_copies(suite: Suite) -> Suite:
    """An item that repeats another is no further evidence."""
    first = {}
    for item, versions in reversed(list(suite.items.items())):
        first[item_key(versions)] = item
    kept = set(first.values())
    return Suite(suite.name, {item: versions for item, versions in suite.items.items() if item in kept})
