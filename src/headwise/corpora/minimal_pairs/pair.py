"""The record of one minimal pair."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Self

from headwise.corpora.cleaning import clean_alternatives
from headwise.corpora.corpus import Corpus, Invalid, Sentence, Skipped
from headwise.corpora.marks import mark_fault

IDENTICAL = "its two sentences are identical"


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
        good, bad = clean_alternatives(self.good, self.bad)
        if (good, bad) == (self.good, self.bad):
            return self
        return replace(self, words=(*good.split(), *bad.split()), good=good, bad=bad)

    def _given_texts(self) -> tuple[str, str]:
        return self.good, self.bad

    def _spoilt(self, cleaned: Self) -> Skipped | None:
        where = self.id, self.path, self.line
        if not (cleaned.good and cleaned.bad):
            return Invalid(*where, "a sentence is empty or missing")
        if fault := mark_fault(self._given_texts(), cleaned._given_texts(), ("good sentence", "bad sentence")):
            return Invalid(*where, fault)
        return Skipped(*where, IDENTICAL) if cleaned.good == cleaned.bad else None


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
