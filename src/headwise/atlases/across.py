"""What repeats across languages. The unit is the language: its treebanks are averaged first."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from headwise.atlases.questions import MAIN, SPLITTING
from headwise.stats import small_samples
from headwise.stats.head_overlap import head_overlap
from headwise.stats.verdicts import Verdict

FEWEST = 3
"""Languages, for anything to be said."""
ENOUGH = 8
"""Languages, for a verdict."""
FEWEST_SENTENCES = 10
"""A score on fewer is left out here."""
FACTORS = ("objects_first", SPLITTING)
_TESTED = list(small_samples.Tested._fields)
ByHead = Mapping[tuple[str, str, str], Sequence[tuple[str, np.ndarray]]]
"""By model, measure and kind of work: each treebank's language, and its heads' gains."""
HeadNames = Mapping[tuple[str, str], Sequence[str]]
"""By model and measure."""


def tables(scores: pd.DataFrame, treebanks: pd.DataFrame, depths: Mapping[str, int]) -> dict[str, pd.DataFrame]:
    languages = by_language(scores, treebanks)
    groups = [(key, rows) for key, rows in languages.groupby(["model", "measure"], sort=False) if len(rows) >= FEWEST]
    layers = [(*key, *found) for key, rows in groups for found in _shared_layer(rows["layer"].dropna(), depths[key[0]])]
    factors = [(*key, *found) for key, rows in groups for found in _factors(rows)]
    families = [
        (*key, family, len(gains), *small_samples.mean(gains)[:3])
        for key, rows in groups
        for family, gains in rows[rows["family"] != ""].groupby("family")["gain"]
    ]
    about_layer = ["languages", "layer", "in_layer", "as_often", "lowest", "highest", "depth", "low", "high"]
    return {
        "languages": languages,
        "shared_layers": _table(layers, *about_layer),
        "factors": _judged(_table(factors, "factor", "family", "languages", "others", *_TESTED)),
        "families": _table(families, "family", "languages", "gain", "low", "high"),
    }


def by_language(scores: pd.DataFrame, treebanks: pd.DataFrame) -> pd.DataFrame:
    splitting = scores.loc[scores["measure"] == SPLITTING, ["model", "treebank", "value"]]
    rows = scores[(scores["answer"] != "") & (scores["sentences"] >= FEWEST_SENTENCES)]
    rows = rows.merge(splitting.rename(columns={"value": SPLITTING})).merge(treebanks[["treebank", "objects_first"]])
    means = dict.fromkeys(["value", "baseline", "gain", *FACTORS], "mean")
    middle = {"layer": lambda layers: layers.quantile(interpolation="lower")}
    return (
        rows.groupby(["model", "measure", "language"], sort=False).agg({"family": "max"} | means | middle).reset_index()
    )


def shared_heads(by_head: ByHead, heads: HeadNames) -> pd.DataFrame:
    """For each model and kind of work: the head that does best over all languages, and its mean gain.

    No head is named if it is not above the baseline on average, or if another does just as well.
    """
    rows = []
    for (model, measure, work), treebanks in by_head.items():
        gains = _language_means(treebanks).to_numpy()
        totals, n = gains.sum(0), len(gains)
        if n < FEWEST:
            continue
        best = int(totals.argmax())
        name = heads[model, measure][best] if _wins(totals[None], best).item() else ""
        counts = n, int(_wins(gains, best).sum()), int((gains[:, best] > 0).sum())
        # No test is made on these: a head that is lucky in all languages is chosen for each, so they go together.
        held_out = gains[np.arange(n), (totals - gains).argmax(1)].mean()
        tested = small_samples.mean(gains[:, best], chosen_from=gains.shape[1])
        rows.append((model, measure, work, name, *counts, held_out, *tested))
    table = _table(rows, "work", "head", "languages", "best_in", "above_in", "held_out", *_TESTED)
    table = _judged(table.sort_values(["languages", "value"], ascending=False, kind="stable"))
    has_verdict = (table["verdict"] != Verdict.NONE).astype(int)
    table["tested"] = has_verdict.groupby([table["model"], table["measure"]]).transform("sum")
    return table[table["head"] != ""]


def head_overlaps(by_head: ByHead, heads: HeadNames) -> pd.DataFrame:
    """For each two languages: the strongest heads that they share, and the correlation of all heads' effects."""
    rows = []
    for (model, measure, _), treebanks in by_head.items():
        if MAIN[measure].compares_heads:
            means = _language_means(treebanks)
            layers = [name.partition("-")[0] for name in heads[model, measure]]
            for (first, one), (second, other) in combinations(zip(means.index, means.to_numpy(), strict=True), 2):
                found = head_overlap(one, other, layers)
                names = " ".join(heads[model, measure][head] for head in found.heads)
                rows.append((model, measure, first, second, found.shared, found.by_chance, found.correlation, names))
    return _table(rows, "first_language", "second_language", "shared", "by_chance", "correlation", "heads")


def _language_means(treebanks: Sequence[tuple[str, np.ndarray]]) -> pd.DataFrame:
    """(language, head)"""
    languages, gains = zip(*treebanks, strict=True)
    return pd.DataFrame(np.array(gains, float)).groupby(list(languages)).mean()


def _wins(gains: np.ndarray, head: int) -> np.ndarray:
    """For each row, whether that head is above the baseline and above every other head."""
    return gains[:, head] > np.delete(gains, head, axis=1).max(1, initial=0) + 1e-9


def _shared_layer(layers: pd.Series, depth: int) -> Iterator[tuple[Any, ...]]:
    if len(layers) >= FEWEST:
        usual, *as_often = layers.mode().astype(int)
        counts = (
            len(layers),
            usual,
            int((layers == usual).sum()),
            " ".join(map(str, as_often)),
            int(layers.min()),
            int(layers.max()),
        )
        yield *counts, *np.clip(small_samples.mean(100 * layers / depth)[:3], 0, 100)


def _factors(languages: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    """Does the gain follow word order, the splitting of words, or belonging to the family that most languages do?"""
    for factor in FACTORS:
        known = languages.dropna(subset=factor)
        yield factor, "", len(known), 0, *small_samples.rank_correlation(known[factor], known["gain"])
    if len(known := languages[languages["family"] != ""]):
        inside = known["family"] == (largest := known["family"].mode().iloc[0])
        tested = small_samples.difference(known["gain"][inside], known["gain"][~inside])
        yield "family", largest, len(known), int((~inside).sum()), *tested


def _table(rows: Sequence[Sequence[Any]], *columns: str) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=["model", "measure", *columns])


def _judged(table: pd.DataFrame) -> pd.DataFrame:
    """All of one model's rows are a family of tests."""
    parts = [
        small_samples.judged_tests(rows, rows["languages"], ENOUGH) for _, rows in table.groupby("model", sort=False)
    ]
    return pd.concat(parts) if parts else table.assign(verdict="")
