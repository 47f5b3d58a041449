"""What a study gives to `compare`: the little that is kept of each result, so that hundreds of them fit in memory."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from headwise.errors import HeadwiseError
from headwise.results.record import Record
from headwise.runs.measurement import Measurement
from headwise.stats.bootstrap import Estimate, ratio, resampled_sums
from headwise.stats.items import Items
from headwise.syntax.arcs import Arcs

Headline = tuple[str, str]
"""(part, metric), such as ("det", "gain") or ("test", "spearman")."""
HEADLINE = ["part", "metric", "value", "low", "high"]


@dataclass(frozen=True)
class ScoredUnits:
    """The scores of a corpus's units of resampling: sentences, pairs or contexts."""

    name: str
    """Tells a result's corpora apart: a task or a split."""
    rows: dict[str, int]
    """Each unit's, by its content."""
    estimate: Callable[[np.ndarray, int], dict[Headline, Estimate]]
    """From rows and a seed. Two results that are given the same units in the same order are resampled alike."""
    units: Callable[[np.ndarray], Mapping[Headline, int]] = lambda _: {}
    """How many of those rows bear on each headline, where that is not all of them."""


@dataclass(frozen=True)
class Extract:
    run: Mapping[str, Any]
    headlines: pd.DataFrame
    scored: list[ScoredUnits]
    table: pd.DataFrame | None = None
    """What the study's own comparison needs."""
    maps: Mapping[str, np.ndarray] | None = None
    """Each relation's score for every head."""
    measurement: Measurement | None = None
    """For the report of a training run, in case the result is of a checkpoint."""


class StudyComparison:
    """A study's `comparison` module has a subclass, `Comparison`, which gives at least `headlines` and `scored`."""

    by_relation: ClassVar[bool] = False
    """Its parts are `all` and the relations."""
    has_page: ClassVar[bool] = False
    """Its `page` package has a `comparison` module with `findings` and `content` of its own."""
    unpaired_answer: ClassVar[str] = ""
    """Its table that answers for runs that cannot be paired. Its own findings and picture then open the page."""
    incidental: ClassVar[tuple[str, ...]] = ()
    """Settings that change no number that is compared."""
    of_the_corpus: ClassVar[tuple[str, ...]] = ()
    """Settings that are expected to differ between corpora, but not on one."""
    sample: ClassVar[tuple[str, str] | None] = None
    """What each run draws from its treebank, and the flags that make two runs draw the same."""
    across_corpora: ClassVar[str] = ""
    """Added to the caveat that scores on different corpora are not comparable."""
    baselines: ClassVar[Mapping[str, tuple[str, str]]] = {}
    """For a metric: the name of its baseline, and the metric that is its gain over that baseline."""
    terms: ClassVar[Mapping[str, str]] = {}
    """What the page's reader must know of the metrics, by the word that it explains."""

    def __init__(self, runs: Sequence[Mapping[str, Any]], seed: int = 0, **view: str | None) -> None:
        """`view`: the `signal` and `direction` that were asked for."""
        if any(view.values()):
            raise HeadwiseError("--signal and --direction go with results of heads.")
        self.runs, self.seed, self.view = runs, seed, view
        self.notes: list[str] = []

    def headlines(self, record: Record) -> pd.DataFrame:
        """With the columns of HEADLINE, the most important row first."""
        raise NotImplementedError

    def scored(self, record: Record) -> list[ScoredUnits]:
        raise NotImplementedError

    def extract(self, record: Record) -> Extract:
        return Extract(record.run, self.headlines(record)[HEADLINE], self.scored(record))

    def settings(self, run: Mapping[str, Any]) -> dict[str, Any]:
        """Those in which two runs should agree."""
        compared = {name: value for name, value in run["settings"].items() if name not in self.incidental}
        return compared | {"seed": run["seed"]}

    def tables(self, described: pd.DataFrame, extracts: Mapping[str, Extract]) -> dict[str, pd.DataFrame]:
        """The study's own, from the `runs` table and each run's extract by its name."""
        return {}

    def with_exact_verdicts(self, differences: pd.DataFrame, extracts: Mapping[str, Extract]) -> pd.DataFrame:
        """The table `differences`. A study may judge those that rest on too few units to resample."""
        return differences

    def paired_tables(
        self, pairs: Sequence[tuple[str, str]], extracts: Mapping[str, Extract]
    ) -> dict[str, pd.DataFrame]:
        """The study's own, for the pairs of runs that share sentences."""
        return {}


def stacked(by_run: Mapping[str, pd.DataFrame | None]) -> pd.DataFrame:
    return pd.concat(by_run, names=["run"]).reset_index("run")


def split_scores(record: Record) -> pd.DataFrame:
    """Headlines from a `scores` table, the test set first."""
    scores = record.tables["scores"].rename(columns={"split": "part"})
    return scores[HEADLINE].sort_values("part", key=lambda parts: parts != "test", kind="stable")


def item_keys(arcs: Arcs) -> list[str]:
    """For each sentence, the key under which its item is paired: the least among the keys of its sentences."""
    return list(Items.of(arcs.keys, arcs.rank[arcs.starts].tolist()).keys)


def rows_by_key(keys: Iterable[str]) -> dict[str, int]:
    """Each key's first row, so that copies count once."""
    rows: dict[str, int] = {}
    for row, key in enumerate(keys):
        rows.setdefault(key, row)
    return rows


def by_item(
    name: str,
    keys: Iterable[str],
    estimate: Callable[[np.ndarray, Items, int], dict[Headline, Estimate]],
    units: Callable[[np.ndarray, Items], Mapping[Headline, int]] = lambda *_: {},
) -> ScoredUnits:
    """For a table in which the rows of one key are one item. The functions get all rows of the items that count."""
    every = Items.of(keys)

    def whole(firsts: np.ndarray) -> tuple[np.ndarray, Items]:
        rows = np.flatnonzero(np.isin(every.numbers, every.numbers[firsts]))
        rows = rows[np.argsort(every.numbers[rows], kind="stable")]
        return rows, Items.of(every.keys[row] for row in rows)

    return ScoredUnits(
        name,
        rows_by_key(every.keys),
        lambda firsts, seed: estimate(*whole(firsts), seed),
        lambda firsts: units(*whole(firsts)),
    )


def means(name: str, items: pd.DataFrame) -> ScoredUnits:
    """`items` has `key`, `part`, `metric`, `sum` and `count`. Items of one key are resampled together."""
    unit, keys = pd.factorize(items["key"])
    column, metrics = pd.factorize(pd.MultiIndex.from_frame(items[["part", "metric"]]))
    places = np.tile(unit, 2), np.concatenate([column, column + len(metrics)])
    cells = sparse.csr_array((np.concatenate([items["sum"], items["count"]]).astype(float), places))

    def estimate(rows: np.ndarray, seed: int) -> dict[Headline, Estimate]:
        found = resampled_sums(cells[rows], seed).map(lambda sums: ratio(*np.split(sums, 2, axis=-1)))
        return {metric: Estimate(found.value[i], found.draws[:, i]) for i, metric in enumerate(metrics)}

    def units(rows: np.ndarray) -> dict[Headline, int]:
        return dict(zip(metrics, (cells[rows][:, len(metrics) :] != 0).sum(0).tolist(), strict=True))

    return ScoredUnits(name, rows_by_key(keys), estimate, units)
