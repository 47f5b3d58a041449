"""A result's conditions, and what they are called in figures and tables for people."""

import re
from collections.abc import Iterable

from headwise.results.record import Record
from headwise.studies.stimuli.effects import Conditions, vague_factors


def conditions_of(record: Record, suite: str) -> dict[str, dict[str, str]]:
    design, conditions = record.tables["design"], dict[str, dict[str, str]]()
    for row in design[design["suite"] == suite].itertuples():
        conditions.setdefault(row.condition, {})[row.factor] = row.level
    return conditions


def labels_of(conditions: Conditions) -> dict[str, str]:
    """Each condition's levels, after its name unless that only repeats them: `a: no comma, short`."""
    labels, vague = {}, vague_factors(conditions)
    for name, levels in conditions.items():
        said = ", ".join(f"{factor}={level}" if factor in vague else level for factor, level in levels.items() if level)
        if list(levels) == ["condition"]:
            labels[name] = name
        elif _words(levels.values()) == _words([name]):
            labels[name] = said
        else:
            labels[name] = f"{name}: {said}"
    return labels


def labels_by_suite(record: Record) -> dict[str, dict[str, str]]:
    return {suite: labels_of(conditions_of(record, suite)) for suite in record.tables["design"]["suite"].unique()}


def _words(names: Iterable[str]) -> list[str]:
    return re.findall(r"[^\s_-]+", " ".join(names).casefold())
