"""The one form that every edge-probing task takes: labelled spans, or pairs of spans, in a sentence."""

from dataclasses import dataclass, field

from headwise.corpora.corpus import Corpus, Sentence

Span = tuple[int, int]
"""Words from `start` up to but not including `end`, counted from 0."""


@dataclass(frozen=True, slots=True)
class Target:
    spans: tuple[Span, ...]
    """One span or two; the same number throughout a task."""
    labels: tuple[str, ...]
    """Sorted and without repeats. A multi-label task may have none or several."""


@dataclass(frozen=True, slots=True)
class Example(Sentence):
    """A sentence with its targets, of which it may have none."""

    targets: tuple[Target, ...]
    upos: tuple[str, ...] = field(default=(), kw_only=True, compare=False)
    """Each word's part of speech, where the file has that column."""
    item: str = field(default="", kw_only=True, compare=False)
    """Sentences with the same name here are versions of one item, and are never parted."""


SpanCorpus = Corpus[Example]
