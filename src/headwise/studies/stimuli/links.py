"""The pairs of regions that `--attend FROM:TO` names."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from headwise.corpora.io.text import nfc
from headwise.corpora.stimuli.stimulus import Suite
from headwise.errors import HeadwiseError, quote


class Link(NamedTuple):
    source: str
    """The region that attends."""
    target: str


def links_in(suite: Suite, attend: Sequence[str] | None) -> list[Link]:
    typed = [attend] if isinstance(attend, str) else attend or ()
    return list(dict.fromkeys(_link(suite, nfc(text)) for text in typed))


def _link(suite: Suite, typed: str) -> Link:
    """A region's name may hold a colon too."""
    splits = [(typed[:at], typed[at + 1 :]) for at, sign in enumerate(typed) if sign == ":"]
    if not splits:
        raise HeadwiseError(f"--attend takes two regions with a colon between, as in verb:subject, not {quote(typed)}.")
    for names in splits[1:]:
        with suppress(HeadwiseError):
            return Link(*map(suite.region_named, names))
    return Link(*map(suite.region_named, splits[0]))
