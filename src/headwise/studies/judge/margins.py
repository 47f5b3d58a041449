"""The margin: the good sentence's score minus the bad one's. It can differ between conditions where accuracy cannot.

Each item gives one number, the mean over its pairs, and a t-test is made across the items.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from headwise.stats.small_samples import difference_over_items, mean_over_items, verdicts_over_items
from headwise.studies.judge.claims import baselines_in
from headwise.studies.judge.frequency import word_surplus

MOST_UNPAIRED = 6
"""So few paradigms are taken for an experiment's conditions, even if they share no items."""
_FEWEST_ITEMS = 3
_DIFFERENCES = (
    *("first", "second", "paired", "sentences", "first_accuracy", "second_accuracy", "first_margin", "second_margin"),
    *("difference", "low", "high", "p", "same_change"),
)


def margin_scores(judgements: pd.DataFrame) -> pd.DataFrame:
    """Each grouping is one family of tests.

    A margin is in the model's own units, so a baseline's cannot be subtracted from it. The control is instead the
    `unaided` margin, of the pairs in which no baseline prefers the good sentence. A model that goes by the baselines
    alone, however strongly and in whatever mixture, has none above 0.
    """
    is_unaided = (judgements[baselines_in(judgements.columns)] <= 0.5).all(axis=1)
    pairs, families = judgements.assign(all="all", unaided=is_unaided), []
    for group in "all", "phenomenon", "paradigm":
        rows = [
            {"group": group, "name": name} | _mean_margin(own, "") | _mean_margin(own[own["unaided"]], "unaided_")
            for name, own in pairs.groupby(group, sort=False)
        ]
        families.append(_judged(_judged(pd.DataFrame(rows), ""), "unaided_"))
    return pd.concat(families, ignore_index=True)


def paradigm_differences(judgements: pd.DataFrame, *, mean: bool) -> pd.DataFrame:
    """The first paradigm's margin minus the second's, for every two that are conditions. All are one family."""
    paradigms = dict(list(judgements.groupby("paradigm", sort=False)))
    rows = [
        {"first": first, "second": second} | _difference(paradigms[first], paradigms[second], paired=paired, mean=mean)
        for first, second, paired in _conditions({name: set(own["key"]) for name, own in paradigms.items()})
    ]
    return _judged(pd.DataFrame(rows, columns=list(_DIFFERENCES)), "")


def _conditions(items: dict[Any, set[str]]) -> Iterator[tuple[str, str, bool]]:
    """Two paradigms, and whether they are paired: they share half of the smaller one's items, or more."""
    for (first, ours), (second, theirs) in combinations(items.items(), 2):
        smaller, shared = min(len(ours), len(theirs)), len(ours & theirs)
        if shared >= max(_FEWEST_ITEMS, smaller / 2):
            yield first, second, True
        elif len(items) <= MOST_UNPAIRED and smaller >= _FEWEST_ITEMS:
            yield first, second, False


def _difference(first: pd.DataFrame, second: pd.DataFrame, *, paired: bool, mean: bool) -> dict[str, Any]:
    if paired:
        first, second = first[first["key"].isin(second["key"])], second[second["key"].isin(first["key"])]
    ours, theirs = _by_item(first, "margin"), _by_item(second, "margin")
    tested = mean_over_items(ours - theirs) if paired else difference_over_items(ours, theirs)
    return {
        "paired": paired,
        "sentences": min(len(ours), len(theirs)),
        "first_accuracy": 100 * _by_item(first, "correct").mean(),
        "second_accuracy": 100 * _by_item(second, "correct").mean(),
        "first_margin": ours.mean(),
        "second_margin": theirs.mean(),
        "difference": ours.mean() - theirs.mean(),
        "low": tested.low,
        "high": tested.high,
        "p": tested.p,
        "same_change": _changes(first, mean=mean) == _changes(second, mean=mean),
    }


def _changes(pairs: pd.DataFrame, *, mean: bool) -> Counter[Any]:
    """All that a model could go by if it knew only the words' frequencies and lengths.

    If two conditions are alike in this, such a model has the same margin in both. With `mean`, the margin shrinks as
    the sentences grow, so their whole lengths count too.
    """
    return Counter(
        (
            frozenset(word_surplus(pair.good, pair.bad).items()),
            pair.good_pieces - pair.bad_pieces,
            pair.good_pieces if mean else None,
        )
        for pair in pairs.itertuples()
    )


def _by_item(pairs: pd.DataFrame, column: str) -> pd.Series:
    return pairs.groupby("key")[column].mean()


def _mean_margin(pairs: pd.DataFrame, prefix: str) -> dict[str, float]:
    margins = _by_item(pairs, "margin")
    margin, low, high, p = mean_over_items(margins) if len(margins) else [np.nan] * 4
    numbers = {"count": len(pairs), "sentences": len(margins), "margin": margin, "low": low, "high": high, "p": p}
    return {prefix + name: number for name, number in numbers.items()}


def _judged(table: pd.DataFrame, prefix: str) -> pd.DataFrame:
    tests = (table[prefix + name] for name in ("low", "high", "p", "sentences"))
    return table.assign(**{f"{prefix}verdict": verdicts_over_items(*tests)})
