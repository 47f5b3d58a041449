"""The record of one minimal pair."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Self

from headwise.corpora.corpus import Corpus, Sentence
from headwise.corpora.text import nfc


@dataclass(frozen=True, slots=True)
class MinimalPair(Sentence):
    """Its `words` are both sentences', split at white space, the good one's first. A model reads `good` and `bad`."""

    unit: ClassVar[str] = "minimal pair"
    good: str
    bad: str
    paradigm: str
    """The set of pairs that are built alike. Never empty."""
    phenomenon: str
    """What a group of paradigms tests. The paradigm itself where the source names none."""
    distance: int | None = None
    """Between the two words that agree, in words: 1 for neighbours."""
    attractors: int | None = None
    """How many nouns and pronouns between those two words would agree with the wrong form."""
    item: str = ""
    """Pairs with the same item are versions of one set of words, and no independent evidence. Empty if none."""

    def normalized(self) -> Self:
        return replace(self, words=tuple(map(nfc, self.words)), good=nfc(self.good), bad=nfc(self.bad))


MinimalPairs = Corpus[MinimalPair]


def minimal_pair(
    pair_id: str,
    path: Path,
    line: int,
    good: str,
    bad: str,
    paradigm: str,
    phenomenon: str = "",
    distance: int | None = None,
    attractors: int | None = None,
    item: str = "",
) -> MinimalPair:
    words = (*good.split(), *bad.split())
    phenomenon = phenomenon or paradigm
    return MinimalPair(pair_id, path, line, words, good, bad, paradigm, phenomenon, distance, attractors, item)
