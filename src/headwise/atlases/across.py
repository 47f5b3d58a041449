"""What repeats across languages. The unit is the language: its treebanks are averaged first."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from headwise.atlases.questions import MAIN, SPLITTING
from headwise.stats import few

FEWEST = 3
"""Languages, for anything to be said."""
ENOUGH = 8
"""Languages, for a verdict."""
FEWEST_SENTENCES = 10
"""A score on fewer is left out here."""
FACTORS = ("objects_first", SPLITTING)
_TESTED = list(few.Tested._fields)


def tables(scores: pd.DataFrame, treebanks: pd.DataFrame, depths: Mapping[str, int]) -> dict[str, pd.DataFrame]:
    languages = by_language(scores, treebanks)
    groups = [(key, rows) for key, rows in languages.groupby(["model", "measure"], sort=False) if len(rows) >= FEWEST]
    layers = [(*key, *found) for key, rows in groups for found in _shared_layer(rows["layer"].dropna(), depths[key[0]])]
    factors = [(*key, *found) for key, rows in groups for found in _factors(rows)]
    families = [
        (*key, family, len(gains), *few.mean(gains)[:3])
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
    rows = scores[scores["measure"].isin(list(MAIN)) & (scores["sentences"] >= FEWEST_SENTENCES)]
    rows = rows.merge(splitting.rename(columns={"value": SPLITTING})).merge(treebanks[["treebank", "objects_first"]])
    means = dict.fromkeys(["value", "baseline", "gain", *FACTORS], "mean")
    middle = {"layer": lambda layers: layers.quantile(interpolation="lower")}
    return (
        rows.groupby(["model", "measure", "language"], sort=False).agg({"family": "max"} | means | middle).reset_index()
    )


def shared_heads(
    by_head: Mapping[tuple[str, str, str], Sequence[tuple[str, np.ndarray]]],
    heads: Mapping[tuple[str, str], Sequence[str]],
) -> pd.DataFrame:
    """For each model and kind of work: the head that does best over all languages, and its mean gain.

    `by_head` has each treebank's language and its heads' gains, by model, measure and work.
    """
    rows = []
    for (model, measure, work), treebanks in by_head.items():
        languages, gains = zip(*treebanks, strict=True)
        by_language = pd.DataFrame(np.array(gains, float)).groupby(list(languages)).mean().to_numpy()
        if (n := len(by_language)) >= FEWEST:
            gains_of_best = by_language[:, best := by_language.sum(0).argmax()]
            counts = n, int((gains_of_best == by_language.max(1)).sum()), int((gains_of_best > 0).sum())
            # No test is made on these: a head that is lucky in all languages is chosen for each, so they go together.
            held_out = by_language[np.arange(n), (by_language.sum(0) - by_language).argmax(1)].mean()
            tested = few.mean(gains_of_best, chosen_from=by_language.shape[1])
            rows.append((model, measure, work, heads[model, measure][best], *counts, held_out, *tested))
    table = _table(rows, "work", "head", "languages", "best_in", "above_in", "held_out", *_TESTED)
    return _judged(table.sort_values(["languages", "value"], ascending=False, kind="stable"))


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
        yield *counts, *np.clip(few.mean(100 * layers / depth)[:3], 0, 100)


def _factors(languages: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    """Does the gain follow word order, the splitting of words, or belonging to the family that most languages do?"""
    for factor in FACTORS:
        known = languages.dropna(subset=factor)
        yield factor, "", len(known), 0, *few.rank_correlation(known[factor], known["gain"])
    if len(known := languages[languages["family"] != ""]):
        inside = known["family"] == (largest := known["family"].mode().iloc[0])
        tested = few.difference(known["gain"][inside], known["gain"][~inside])
        yield "family", largest, len(known), int((~inside).sum()), *tested


def _table(rows: Sequence[Sequence[Any]], *columns: str) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=["model", "measure", *columns])


def _judged(table: pd.DataFrame) -> pd.DataFrame:
    """All of one model's rows are a family of tests."""
    parts = [few.judged_tests(rows, rows["languages"], ENOUGH) for _, rows in table.groupby("model", sort=False)]
    return pd.concat(parts) if parts else table.assign(verdict="")
