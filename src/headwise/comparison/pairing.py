"""Which runs were scored on the same corpus, and how two runs differ."""

from collections.abc import Mapping, Sequence
from itertools import combinations, islice, pairwise

import numpy as np
import pandas as pd

from headwise.runs.study_comparison import Extract, Headline, ScoredUnits
from headwise.stats import ENOUGH_SENTENCES
from headwise.stats.bootstrap import Estimate, content_key

SHARED = 0.9
"""The least share of each one's units that makes two corpora the same. Models may skip a few different sentences."""
_LEAST_OVERLAP = 0.1
"""Of the smaller corpus. Unrelated ones have a few stock sentences in common."""
_MEMBERS_TRIED = 8
ALL_PAIRS_UP_TO = 8
_DIFFERENCES = ["first_run", "second_run", "part", "metric", "count", "left_out", "difference", "low", "high"]
_DIFFERENCES += ["sentences"]


def corpus_groups(extracts: Sequence[Extract], *, overlapping: bool = False) -> dict[str, list[dict[int, ScoredUnits]]]:
    """For each task or split, the runs (by index) in groups that were scored on the same corpus, or on a part of it."""
    alike = _overlap if overlapping else _same
    groups: dict[str, list[dict[int, ScoredUnits]]] = {}
    for index, extract in enumerate(extracts):
        for scored in extract.scored:
            known = groups.setdefault(scored.name, [])
            for group in known:
                if any(alike(scored, other) for other in islice(group.values(), _MEMBERS_TRIED)):
                    group[index] = scored
                    break
            else:
                known.append({index: scored})
    return groups


def corpus_numbers(groups: Mapping[str, list[dict[int, ScoredUnits]]], n_runs: int) -> list[int]:
    """Two runs have one corpus if they share the sentences of every task that both have. A test set outweighs dev."""
    places: list[dict[str, int]] = [{} for _ in range(n_runs)]
    for name, of_name in groups.items():
        for number, group in enumerate(of_name):
            for run in group:
                places[run][name] = number
    known: list[dict[str, int]] = []
    numbers = []
    for place in places:
        if "test" in place:
            place.pop("dev", None)
        agree = ([other[name] == at for name, at in place.items() if name in other] for other in known)
        numbers.append(next((number for number, agrees in enumerate(agree) if agrees and all(agrees)), len(known)))
        if numbers[-1] == len(known):
            known.append(place)
    return numbers


def _same(one: ScoredUnits, other: ScoredUnits) -> bool:
    return len(one.rows.keys() & other.rows.keys()) >= SHARED * max(len(one.rows), len(other.rows))


def _overlap(one: ScoredUnits, other: ScoredUnits) -> bool:
    shared, smaller = len(one.rows.keys() & other.rows.keys()), min(len(one.rows), len(other.rows))
    return shared >= SHARED * smaller or shared >= max(ENOUGH_SENTENCES, _LEAST_OVERLAP * smaller)


def differences(groups: Mapping[str, list[dict[int, ScoredUnits]]], names: Sequence[str], seed: int) -> pd.DataFrame:
    """The second run less the first, on the units that both have. In a large group, each run meets only the first
    and the one before it."""
    rows = []
    for group in (group for of_name in groups.values() for group in of_name):
        runs = list(group)
        few = len(runs) <= ALL_PAIRS_UP_TO
        pairs = combinations(runs, 2) if few else sorted({*pairwise(runs), *((runs[0], run) for run in runs[1:])})
        known: dict[tuple[int, str], dict[Headline, Estimate]] = {}
        for pair in pairs:
            one, other = (group[run].rows.keys() for run in pair)
            if not (common := sorted(one & other)):
                continue
            keys = [(run, content_key(common)) for run in pair]
            for run, key in set(keys) - set(known):
                known[run, key] = group[run].estimate(np.array([group[run].rows[unit] for unit in common]), seed)
            first, second = (known[key] for key in keys)
            units = group[pair[0]].units(np.array([group[pair[0]].rows[unit] for unit in common]))
            for metric in (metric for metric in first if metric in second):
                change = second[metric] - first[metric]
                numbers = *map(float, (change.value, *change.interval)), units.get(metric, len(common))
                rows.append((*(names[run] for run in pair), *metric, len(common), len(one ^ other), *numbers))
    return pd.DataFrame(rows, columns=_DIFFERENCES).dropna(subset="difference")
