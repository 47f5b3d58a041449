"""What sets a best head's misses apart from its hits? (Thesis, chapter 5.)"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from headwise.stats.bootstrap import ratio
from headwise.stats.regression import odds_ratios
from headwise.syntax.arcs import Arcs

COMMON_OFFSETS = 5
NOTABLE_GAP = 25
NOTABLE_UNKNOWNS = 20
MIN_CASES = 10


@dataclass(frozen=True)
class Factors:
    """For each arc."""

    pieces: np.ndarray
    """Mean number of pieces of its two words."""
    frequency: np.ndarray
    """The lower, of its two words, of (share within the relation ÷ share in the corpus).

    It says how typical the words are of the relation, not how common they are: a word seen once scores highest.
    """
    unknown: np.ndarray
    """Whether either word holds the unknown token."""
    offset_share: np.ndarray
    """The share of the relation's arcs that have its offset."""
    common_offset: np.ndarray
    """Whether that offset is among the relation's five most common."""

    @classmethod
    def of(cls, arcs: Arcs, words: pd.DataFrame) -> "Factors":
        other = arcs.entry_at(arcs.governor)
        pieces, unknown = words["pieces"].to_numpy(), words["unknown"].to_numpy()
        word_type = pd.factorize(words["word"])[0]
        in_corpus = np.bincount(word_type) / len(arcs)
        frequency, offset_share = np.ones(len(arcs)), np.ones(len(arcs))
        common = np.zeros(len(arcs), dtype=bool)
        for relation, rows in enumerate(arcs.members):
            ends = np.stack([word_type[rows], word_type[other[rows]]])
            in_relation = np.bincount(ends.ravel(), minlength=len(in_corpus)) / ends.size
            frequency[rows] = (in_relation / in_corpus)[ends].min(0)
            _, which, counts = np.unique(arcs.offset[rows], return_inverse=True, return_counts=True)
            offset_share[rows] = counts[which] / len(rows)
            common[rows] = np.isin(arcs.offset[rows], arcs.common_offsets(relation)[:COMMON_OFFSETS])
        return cls((pieces + pieces[other]) / 2, frequency, unknown | unknown[other], offset_share, common)


def failure_factors(arcs: Arcs, factors: Factors, hit: np.ndarray, seed: int) -> pd.DataFrame:
    """Each factor's mean over hits and over misses, with an interval and by the thesis's 25% rule."""
    unknowns = arcs.count_by_relation(factors.unknown)
    tables = []
    for name, values in (
        ("pieces", factors.pieces),
        ("frequency", factors.frequency),
        ("unknown", 100.0 * factors.unknown),
    ):
        hits, misses = (arcs.mean_by_relation(values, seed, where) for where in (hit, ~hit))
        difference, lower = np.abs(misses.value - hits.value), np.minimum(hits.value, misses.value)
        notable = (difference > 0) & (100 * difference >= NOTABLE_GAP * lower)
        columns = {
            "relation": arcs.relations,
            "factor": name,
            "count": unknowns if name == "unknown" else arcs.counts,
            "in_hits": hits.value,
            "in_misses": misses.value,
            **(misses - hits).columns("difference"),
            "relative_difference": 100 * ratio(difference, lower),
            "notable": notable & (unknowns > NOTABLE_UNKNOWNS) if name == "unknown" else notable,
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def offset_scores(arcs: Arcs, hit: np.ndarray) -> pd.DataFrame:
    rows = pd.DataFrame({"relation": arcs.relation, "offset": arcs.offset, "hit": hit})[arcs.relation >= 0]
    table = rows.groupby(["relation", "offset"])["hit"].agg(correct="sum", count="size").reset_index()
    names = np.array(arcs.relations, dtype=object)[table["relation"]]
    return table.assign(relation=names, accuracy=100 * table["correct"] / table["count"])


def distance_scores(arcs: Arcs, factors: Factors, hit: np.ndarray, seed: int) -> pd.DataFrame:
    """Accuracy at the five most common offsets against the rest."""
    columns: dict[str, object] = {"relation": arcs.relations}
    accuracy = {}
    for name, where in ("common", factors.common_offset), ("uncommon", ~factors.common_offset):
        accuracy[name] = arcs.mean_by_relation(100.0 * hit, seed, where)
        columns[f"{name}_count"] = arcs.count_by_relation(where)
        columns |= accuracy[name].columns(f"{name}_accuracy", f"{name}_")
    return pd.DataFrame(columns | (accuracy["common"] - accuracy["uncommon"]).columns("difference"))


def failure_model(arcs: Arcs, factors: Factors, hit: np.ndarray, shown: list[int]) -> pd.DataFrame:
    """One logistic regression of missing on all four factors, for each relation with enough hits and misses.

    Each factor points the way that the thesis expects to hurt. The unknown token counts as present
    or not, and the others by standard deviations within the relation.
    """
    graded = {
        "pieces": factors.pieces,
        "atypical_words": -np.log(factors.frequency),
        "rare_offset": -np.log(factors.offset_share),
    }
    found = []
    for relation in shown:
        rows = arcs.members[relation]
        columns = {
            name: (x[rows] - x[rows].mean()) / x[rows].std() for name, x in graded.items() if np.ptp(x[rows]) > 1e-9
        }
        if _both_occur(factors.unknown[rows]):
            columns["unknown"] = factors.unknown[rows]
        if columns and _both_occur(hit[rows]):
            ratios = odds_ratios(np.column_stack(list(columns.values())), ~hit[rows], arcs.rank[rows])
            found += [(arcs.relations[relation], name, *row) for name, row in zip(columns, ratios, strict=True)]
    return pd.DataFrame(found, columns=["relation", "factor", "odds_ratio", "low", "high"])


def unknown_words(arcs: Arcs, words: pd.DataFrame, hit: np.ndarray) -> pd.DataFrame:
    """The words that hold the unknown token, with the arcs that they are an end of and how many were missed."""
    other, scored = arcs.entry_at(arcs.governor), arcs.relation >= 0

    def at_either_end(which: np.ndarray) -> np.ndarray:
        return which + np.bincount(other[which], minlength=len(arcs))

    rows = words[["word"]].assign(count=1, arcs=at_either_end(scored), misses=at_either_end(scored & ~hit))
    table = rows[words["unknown"]].groupby("word").sum().reset_index()
    return table.sort_values(["misses", "count"], ascending=False, kind="stable", ignore_index=True)


def _both_occur(flags: np.ndarray) -> bool:
    return bool(MIN_CASES <= flags.sum() <= len(flags) - MIN_CASES)
