"""Mean scores of answers, with intervals from resampling contexts, whose questions are not independent."""

import numpy as np
import pandas as pd

from headwise.corpora.questions.sheets import GROUPS
from headwise.stats.bootstrap import group_means
from headwise.stats.items import Items

METRICS = ("exact_match", "f1")


def scores(answers: pd.DataFrame, split: str, seed: int) -> pd.DataFrame:
    return _means(answers.assign(split=split), "split", _numbered(answers["context"]), seed).drop(columns="count")


def relation_scores(answers: pd.DataFrame, seed: int) -> pd.DataFrame:
    return _means(
        answers[answers["relation"] != ""], "relation", _numbered(answers["context"][answers["relation"] != ""]), seed
    )


def group_scores(answers: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The grandparent cases beside their controls, by relation and for `all`. Matches are resampled whole."""
    cases, controls = (answers[answers["group"] == group].set_index("match") for group in GROUPS)
    controls = controls.loc[cases.index]
    # Matches whose cases share a sentence stay together too.
    units, tables = np.tile(_numbered(cases["context"]), 2), []
    relations = pd.concat([cases["relation"].map(lambda _: "all"), cases["relation"]]).to_numpy()

    def means(values: pd.DataFrame) -> pd.DataFrame:
        return _means(pd.concat([values, values]).assign(relation=relations), "relation", units, seed)

    metrics = list(METRICS)
    for name, values in (
        *zip(GROUPS, (cases, controls), strict=True),
        ("difference", cases[metrics] - controls[metrics]),
    ):
        tables.append(means(values[metrics]).assign(group=name))
    return pd.concat(tables)[["relation", "group", "metric", "count", "value", "low", "high"]]


def case_sentences(answers: pd.DataFrame) -> pd.Series:
    """The units that `group_scores` resamples, counted for each relation and for `all`."""
    cases = answers[answers["group"] == GROUPS[0]]
    return pd.concat([cases, cases.assign(relation="all")]).groupby("relation")["context"].nunique()


def _numbered(contexts: pd.Series) -> np.ndarray:
    return Items.of(map(str, contexts)).numbers


def _means(table: pd.DataFrame, by: str, unit: np.ndarray, seed: int) -> pd.DataFrame:
    (group, names), tables = pd.factorize(table[by]), []
    for metric in METRICS:
        means = group_means(table[metric].to_numpy(), group, len(names), unit, seed).columns("value")
        tables.append(pd.DataFrame({by: names, "metric": metric, "count": np.bincount(group), **means}))
    return pd.concat(tables)
