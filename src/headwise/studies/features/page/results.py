"""A result's tables, as the findings, the charts and the template look them up."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from headwise.report.wording import layer_list
from headwise.results.record import Record
from headwise.stats.verdicts import Verdict

WORDS = {"NOUN": "nouns", "PROPN": "names", "PRON": "pronouns", "VERB": "verbs", "ADJ": "adjectives"}
WORDS |= {"DET": "determiners", "NUM": "numerals"}
MOST_ROWS = 14
"""Of the chart that shows the answer. With more, the treebanks of a feature share a row."""


def above(rows: pd.DataFrame, column: str = "verdict") -> pd.DataFrame:
    return rows[rows[column] == Verdict.ABOVE]


def tested(rows: pd.DataFrame, column: str = "verdict") -> pd.DataFrame:
    return rows[rows[column] != Verdict.NONE]


class FeatureResults:
    def __init__(self, record: Record) -> None:
        self.tables, self.summary = record.tables, record.tables["summary"]
        self.treebanks = list(dict.fromkeys(self.summary["treebank"]))
        self.features = list(dict.fromkeys(self.summary["feature"]))
        steering = record.tables["steering"]
        is_own = steering["source"] == steering["treebank"]
        self.own, self.transferred = steering[is_own], steering[~is_own]
        self.steered = self.summary[self.summary["pairs"] > 0]
        self.classified = self.summary.dropna(subset="accuracy")
        cosines = record.tables["cosines"]
        by_feature = cosines.groupby("feature")["treebank"]
        is_repeated = (by_feature.transform("nunique") == 2) & (cosines["treebank"] != by_feature.transform("first"))
        self.cosines = cosines[~is_repeated]
        """Two treebanks have only one curve between them."""

    @property
    def picture(self) -> str:
        """The name of the figure that shows the answer."""
        if self.steered.empty:
            return "accuracies"
        return "steering" if len(self.steered) == 1 else "effects"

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

    def at_controller(self, row: Any) -> pd.DataFrame:
        return self.of(self.own, row).query("place == 'controller'")

    def strongest_control(self, row: Any) -> tuple[str, float]:
        """Its name and its effect, in the layer where steering does most."""
        curve = self.at_controller(row)
        best = curve.loc[curve["effect"].idxmax()]
        names = {
            "control": "a random direction",
            "reverse": "the opposite direction",
            "other": f"the direction of {row.other_feature.lower()}",
        }
        strongest = best[list(names)].astype(float).idxmax()
        return names[strongest], best[strongest]

    def improved_by_context(self) -> int:
        """Of the features that are encoded in a treebank, how many some layer gives better than layer 0."""
        encoded = above(self.summary, "encoded").itertuples()
        return sum(not above(self.of("encoding", row), "context_verdict").empty for row in encoded)

    def weakened_by_erasure(self) -> list[Any]:
        steered = tested(self.steered, "used").itertuples()
        return [row for row in steered if len(above(self.of("erasure", row)))]

    def transfers(self) -> pd.DataFrame:
        """Each test of one treebank's direction in another, with the effect of the other's `own` direction."""
        parts = []
        for feature in self.features:
            cells = self.matrix(feature)
            is_own = cells["source"] == cells["treebank"]
            others = tested(cells[~is_own])
            parts.append(others.assign(own=others["treebank"].map(cells[is_own].set_index("treebank")["effect"])))
        return pd.concat(parts)

    def handover(self, rows: pd.DataFrame) -> str:
        """The layers in which the feature moves to the target's position, over these rows of the summary."""
        passing = rows.dropna(subset="passes_by")
        if passing.empty:
            return ""
        first, last = int(passing["passes_after"].min()) + 1, int(passing["passes_by"].max())
        return f"in layer {last}" if first == last else f"within layers {first} to {last}"

    def leads_to_the_end(self, row: Any) -> bool:
        """Steering the controller still works in the last steered layer, so a later move could not be seen."""
        effects = self.of(self.own, row).pivot(index="layer", columns="place", values="effect")
        if row.used != Verdict.ABOVE or "target" not in effects:
            return False
        last = effects.iloc[-1]
        return bool(last["controller"] >= max(last["target"], effects["controller"].max() / 2))

    def late_moves(self) -> int:
        """The tests in which the feature moves after the last steered layer, if at all."""
        return sum(map(self.leads_to_the_end, self.steered.itertuples()))

    def move(self, row: Any) -> str:
        """When the feature moves to the target's position, as far as the steered layers can tell."""
        if row.used != Verdict.ABOVE:
            return "–"
        if seen := self.handover(self.of("summary", row)):
            return seen
        steered = self.of(self.own, row)
        if self.leads_to_the_end(row):
            return f"after layer {steered['layer'].max()}, if at all"
        return "unclear" if "target" in set(steered["place"]) else "not tested"

    def clear_layers(self, curve: pd.DataFrame, column: str = "verdict") -> str:
        layers = list(above(curve, column)["layer"])
        if len(layers) == len(curve) > 3:
            return "all layers tried"
        return layer_list(layers) if layers else "–"
