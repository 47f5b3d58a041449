"""What the margins say, in sentences."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from headwise.report.wording import between, counted, estimate, fixed
from headwise.results.record import Record
from headwise.stats import ENOUGH_ITEMS
from headwise.stats.verdicts import AGAINST, CLEAR, Verdict
from headwise.studies.judge.claims import BASELINES, baselines_in

_MOST_NAMED = 3


def unit_of(record: Record) -> str:
    return "nats a piece" if record.run["settings"]["mean"] else "nats"


def margin_findings(record: Record) -> Iterator[str]:
    yield _overall(record.tables["margin_scores"].iloc[0], record)
    if len(differences := record.tables.get("paradigm_differences", ())):
        yield from _conditions(differences, record)


def _overall(total: pd.Series, record: Record) -> str:
    said = (
        f"The mean margin of the grammatical sentence over the other is {fixed(total['margin'], 2)} {unit_of(record)}"
    )
    if total["verdict"] == Verdict.NONE:
        return f"{said}. A verdict on that needs {ENOUGH_ITEMS} items that differ in their margins."
    said += f" ({between(total['low'], total['high'], 2)}), which is {AGAINST[total['verdict']]} 0."
    if total["verdict"] != Verdict.ABOVE:
        return said
    names = [BASELINES[name] for name in baselines_in(record.tables["judgements"].columns)]
    unaided = f"{counted(total['unaided_count'], 'pair')} that neither {' nor '.join(names)} gets right"
    if total["unaided_verdict"] == Verdict.NONE:
        left = f"all but {total['unaided_count']:,}" if total["unaided_count"] else "all"
        return f"{said} The baselines may explain that, since {' or '.join(names)} solves {left} of the pairs."
    margin = estimate(total["unaided_margin"], total["unaided_low"], total["unaided_high"], 2)
    if total["unaided_verdict"] == Verdict.ABOVE:
        return f"{said} So is the margin in the {unaided}: {margin}."
    return f"{said} The baselines may explain that: in the {unaided}, the margin is {margin}."


def _conditions(differences: pd.DataFrame, record: Record) -> Iterator[str]:
    """Those that no baseline can explain come first."""
    tested = differences[differences["verdict"] != Verdict.NONE]
    clear = tested[tested["verdict"].isin(CLEAR)].sort_values("difference", key=lambda d: -d.abs(), kind="stable")
    if not len(tested):
        yield f"To compare the paradigms' margins, each needs {ENOUGH_ITEMS} items that differ in their margins."
    elif not len(clear):
        yield f"No two paradigms differ clearly in their margins, in {counted(len(tested), 'comparison')}."
    alike, unlike = clear[clear["same_change"]], clear[~clear["same_change"]]
    for row in alike[:_MOST_NAMED].itertuples():
        yield f"{_smaller(row, record)} Both change the same words, so word frequency and length cannot explain it."
    if len(more := alike[_MOST_NAMED:]):
        yield f"With the same words changed, the margin is also clearly smaller {_in_short(more)}."
    if len(unlike):
        what = "the same words in sentences of the same length" if record.run["settings"]["mean"] else "the same words"
        yield (
            f"The margin is {'also ' if len(alike) else ''}clearly smaller {_in_short(unlike)}. "
            f"Those paradigms do not change {what}, so word frequency or length may explain it."
        )


def _sides(row: Any) -> tuple[tuple[str, float, float], tuple[str, float, float]]:
    """The name, margin and accuracy of the paradigm with the smaller margin, and then of the other."""
    first = row.first, row.first_margin, row.first_accuracy
    second = row.second, row.second_margin, row.second_accuracy
    return (first, second) if row.difference < 0 else (second, first)


def _size(row: Any) -> str:
    low, high = sorted([abs(row.low), abs(row.high)])
    return estimate(abs(row.difference), low, high, 2)


def _smaller(row: Any, record: Record) -> str:
    (weak, margin, accuracy), (strong, other_margin, other_accuracy) = _sides(row)
    items = f"the same {row.sentences:,} items" if row.paired else "different items"
    return (
        f"The margin is clearly smaller in {weak} than in {strong}: {fixed(margin, 2)} against "
        f"{fixed(other_margin, 2)} {unit_of(record)} on {items}, a difference of {_size(row)}. "
        f"The accuracies are {fixed(accuracy)}% and {fixed(other_accuracy)}%."
    )


def _in_short(rows: pd.DataFrame) -> str:
    parts = []
    for row in rows[:_MOST_NAMED].itertuples():
        (weak, *_), (strong, *_) = _sides(row)
        parts.append(f"in {weak} than in {strong}, by {_size(row)}")
    if more := len(rows) - len(parts):
        parts.append(f"and in {counted(more, 'more comparison')}")
    return "; ".join(parts)
