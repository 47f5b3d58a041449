"""What the page of `compare` adds for results of `patch`."""

from collections.abc import Iterator
from pathlib import Path

from headwise.report.page import Content
from headwise.report.wording import between, fixed, listing
from headwise.runs.comparison_view import ComparedRuns
from headwise.stats.head_overlap import STRONGEST

_MOST_PAIRS = 60


def content(compared: ComparedRuns) -> Content:
    values = {"overlap": compared.tables["head_overlap"], "most_pairs": _MOST_PAIRS, "strongest": STRONGEST}
    return Content({}, values, {}, Path(__file__).with_name("comparison.html.j2"))


def findings(compared: ComparedRuns) -> Iterator[str]:
    pairs = compared.tables["head_overlap"]
    if len(pairs) == 1:
        pair = pairs.iloc[0]
        names = f": {listing(pair['heads'].split(), STRONGEST)}" if pair["shared"] else ""
        yield (
            f"Of the heads that help most, up to {STRONGEST} in each run, the two share {pair['shared']}{names}. "
            f"Chance would give {fixed(pair['by_chance'])}. "
            f"The effects of all heads correlate at r = {fixed(pair['correlation'], 2)}."
        )
    elif len(pairs):
        shared, correlation = pairs["shared"], pairs["correlation"]
        yield (
            f"Two runs of one model share on average {fixed(shared.mean())} of their {STRONGEST} strongest heads "
            f"(from {shared.min()} to {shared.max()}), where chance would give {fixed(pairs['by_chance'].mean())}. The "
            f"correlation of all heads' effects runs from {between(correlation.min(), correlation.max(), 2)}."
        )
