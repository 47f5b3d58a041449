"""A heads result, cut down to the relations that its page shows."""

from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from headwise.report.relations import frequent, only
from headwise.results.record import Record
from headwise.stats import ENOUGH_SENTENCES
from headwise.stats.verdicts import Verdict, judged, verdicts
from headwise.syntax.claims import best_heads_of

LANDINGS = {
    "grandparent": "the grandparent",
    "sibling": "a sibling",
    "child": "a child",
    "neighbour": "a neighbour",
    "elsewhere": "some other word",
    "none": "no word",
}
FACTORS = {
    "rare_offset": "an unusual distance",
    "atypical_words": "words atypical of the relation",
    "pieces": "more pieces a word",
    "unknown": "the unknown token",
}


class HeadsResults:
    def __init__(self, record: Record) -> None:
        self.record, self.model = record, record.run["model"]
        settings, best = record.run["settings"], record.tables["best_heads"]
        self.signal, self.direction = settings["signal"], settings["direction"]
        self.relations = frequent(best, settings["min_arcs"])
        self.directions = list(best["direction"].unique())
        self.views = list(product(self.model["signals"], self.directions))
        self.best_directions = list(dict.fromkeys([*self.directions, self.direction]))
        """With `best`, if that is the run's own."""
        self.has_rule = bool(best["rule_accuracy"].notna().any())
        self.has_untrained = "untrained_accuracy" in best
        self.has_blind = "blind_accuracy" in best
        self.baselines = {"gain": "offset_accuracy"}
        """All that a head has to beat: the column of its gain over each, and that of the baseline's accuracy."""
        if self.has_rule:
            self.baselines["rule_gain"] = "rule_accuracy"
        if self.has_blind:
            self.baselines["blind_gain"] = "blind_accuracy"
        self._best_by_view: dict[tuple[str, str], pd.DataFrame] = {}

    def table(self, name: str, **values: object) -> pd.DataFrame:
        return only(self.record.tables[name], self.relations, **values)

    def best(self, signal: str | None = None, direction: str | None = None) -> pd.DataFrame:
        """With each head's `name`, such as 7-5, and whether it clearly `beats_all` the baselines."""
        view = signal or self.signal, direction or self.direction
        if view not in self._best_by_view:
            self._best_by_view[view] = self._best(*view)
        return self._best_by_view[view].copy()

    def _best(self, signal: str, direction: str) -> pd.DataFrame:
        rows = only(best_heads_of(self.record, signal, direction), self.relations)
        name = (rows["layer"].astype(str) + "-" + rows["head"].astype(str)).where(rows["head"] > 0, "none")
        above = rows[[f"{gain}_verdict" for gain in self.baselines]] == Verdict.ABOVE
        # On too few sentences an interval is much too narrow, and is not shown.
        interval = rows[["low", "high"]].where(rows["sentences"] >= ENOUGH_SENTENCES, axis=0)
        return rows.assign(name=name, beats_all=above.all(axis=1), low=interval["low"], high=interval["high"])

    def judged(self, name: str, value: str, *, digits: int = 1, **values: object) -> pd.DataFrame:
        """The rows of the shown relations as one family, with their `verdict`."""
        rows = self.table(name, **values)
        return judged(rows, value, rows["relation"].map(self._sentences), digits=digits)

    @cached_property
    def failure_model(self) -> pd.DataFrame:
        rows = self.table("failure_model")
        logs = np.log(rows[["odds_ratio", "low", "high"]].to_numpy(float).T)
        return rows.assign(verdict=verdicts(logs[0], logs[1], logs[2], rows["relation"].map(self._sentences), digits=2))

    @cached_property
    def n_items(self) -> int:
        """The number of sentences, with those of one item counted once."""
        return int(self.record.tables["overall_scores"]["sentences"].iloc[0])

    @cached_property
    def _sentences(self) -> pd.Series:
        return self.best().set_index("relation")["sentences"]
