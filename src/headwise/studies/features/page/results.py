"""A result's tables, as the findings, the charts and the template look them up."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from headwise.results.record import Record

WORDS = {"NOUN": "nouns", "PROPN": "names", "PRON": "pronouns", "VERB": "verbs", "ADJ": "adjectives"}
WORDS |= {"DET": "determiners", "NUM": "numerals"}


class FeatureResults:
    def __init__(self, record: Record) -> None:
        self.tables, self.summary = record.tables, record.tables["summary"]
        self.treebanks = list(dict.fromkeys(self.summary["treebank"]))
        self.features = list(dict.fromkeys(self.summary["feature"]))
        steering = record.tables["steering"]
        is_own = steering["source"] == steering["treebank"]
        self.own, self.transferred = steering[is_own], steering[~is_own]
        self.steered = self.summary[self.summary["pairs"] > 0]

    def of(self, table: str | pd.DataFrame, row: Any) -> pd.DataFrame:
        """The rows of one treebank and feature."""
        rows = self.tables[table] if isinstance(table, str) else table
        return rows[(rows["treebank"] == row.treebank) & (rows["feature"] == row.feature)]

    def name(self, row: Any) -> str:
        return f"{row.feature}, {row.treebank}" if len(self.treebanks) > 1 else row.feature

    def each(self, table: str | pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
        """A table's parts with their names, feature by feature."""
        for feature in self.features:
            for row in self.summary[self.summary["feature"] == feature].itertuples():
                if len(rows := self.of(table, row)):
                    yield self.name(row), rows

    def matrix(self, feature: str) -> pd.DataFrame:
        """Each source's effect on each treebank, in the layer where that treebank's own direction does most."""
        steering = self.tables["steering"]
        rows = steering[(steering["feature"] == feature) & (steering["place"] == "controller")]
        best = self.steered[self.steered["feature"] == feature].set_index("treebank")["steering_layer"]
        return rows[rows["layer"] == rows["treebank"].map(best)]

    def strongest_erasure(self, row: Any) -> pd.Series:
        rows = self.of("erasure", row)
        return rows.loc[rows["effect"].idxmax()]
