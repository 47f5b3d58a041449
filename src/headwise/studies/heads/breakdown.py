"""`--by`: each relation's best head, scored apart on groups of its arcs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from headwise.corpora.treebanks.tree import Treebank
from headwise.stats.bootstrap import ratio, resampled_sums
from headwise.stats.verdicts import judged
from headwise.syntax.arcs import Arcs
from headwise.syntax.conditions import holds, is_condition
from headwise.syntax.fields import Fields

MOST_GROUPS = 20
OTHERS = "(others)"
_TENS = {"1-10": 10, "11-20": 20, "21-30": 30, "31-40": 40, "41+": np.inf}
_FEW = {"0": 0, "1": 1, "2+": np.inf}
_BINS = {
    "distance": {"1": 1, "2": 2, "3": 3, "4-6": 6, "7+": np.inf},
    "length": _TENS,
    "position": _TENS,
    "nouns_between": _FEW,
    "attractors": _FEW,
}


def groupings(treebank: Treebank, by: Sequence[str] | None) -> dict[str, pd.Series]:
    """For each field or condition, every word's group. Groups that have an order are categories."""
    found, fields = {}, Fields(treebank) if by else None
    for name in [by] if isinstance(by, str) else by or ():
        assert fields
        if is_condition(name):
            found[name] = pd.Series(pd.Categorical.from_codes(holds(name, fields).astype(int), ["no", "yes"]))
        elif tops := _BINS.get(name):
            found[name] = pd.cut(pd.Series(fields[name]), [-np.inf, *tops.values()], labels=list(tops))
        else:
            found[name] = pd.Series(fields[name]).astype(str)
    return found


def breakdown(arcs: Arcs, hit: np.ndarray, groups: dict[str, pd.Series], min_arcs: int, seed: int) -> pd.DataFrame:
    """`hit`: whether the held-out best head of its relation finds each arc. Each grouping is one family of tests."""
    parts = {"all": np.flatnonzero((arcs.relation >= 0) & ~arcs.punctuation)}
    parts |= {arcs.relations[index]: arcs.members[index] for index in arcs.frequent(min_arcs)}
    tables = []
    for name, values in groups.items():
        table = pd.concat(
            _by_group(arcs, rows, hit, values.iloc[rows], seed).assign(by=name, relation=part)
            for part, rows in parts.items()
        )
        tables.append(judged(table, "difference", table.pop("testable"), "difference_"))
    table = pd.concat(tables)
    return table[["by", "relation", *table.columns.drop(["by", "relation"])]]


def _by_group(arcs: Arcs, rows: np.ndarray, hit: np.ndarray, values: pd.Series, seed: int) -> pd.DataFrame:
    if not isinstance(values.dtype, pd.CategoricalDtype):
        common = list(
            values.value_counts().sort_index().sort_values(ascending=False, kind="stable").index[:MOST_GROUPS]
        )
        values = pd.Series(pd.Categorical(values.where(values.isin(common), OTHERS), dict.fromkeys([*common, OTHERS])))
    group, names = pd.factorize(values, sort=True)
    sentence, n = arcs.rank[rows], len(names)
    cells, places = np.concatenate([hit[rows], np.ones(len(rows))]), (np.tile(sentence, 2), np.r_[group, group + n])
    sums = resampled_sums(sparse.csc_array((cells, places), shape=(arcs.n_items, 2 * n)), seed)

    def of_the_rest(both: np.ndarray) -> np.ndarray:
        return 100 * ratio(*(part.sum(-1, keepdims=True) - part for part in np.split(both, 2, axis=-1)))

    accuracy, rest = sums.map(lambda both: 100 * ratio(*np.split(both, 2, axis=-1))), sums.map(of_the_rest)
    inside, outside = ([len(set(sentence[(group == at) == side])) for at in range(n)] for side in (True, False))
    by_offset = arcs.offset[rows] == arcs.baseline_offsets[arcs.relation[rows]]
    columns = {"group": list(names), "count": np.bincount(group), "sentences": inside, **accuracy.columns("accuracy")}
    columns |= {
        "offset_accuracy": 100 * np.bincount(group, by_offset) / np.bincount(group),
        "rest_accuracy": rest.value,
    }
    columns |= (accuracy - rest).columns("difference", "difference_")
    return pd.DataFrame(columns | {"testable": np.minimum(inside, outside)})
