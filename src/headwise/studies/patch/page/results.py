"""A result of `patch` with its verdicts. Each table is one family of tests."""

import numpy as np
import pandas as pd

from headwise.results.record import Record
from headwise.stats import ENOUGH_ITEMS, ENOUGH_SENTENCES
from headwise.stats.margins import against_all, by_margin
from headwise.stats.verdicts import Verdict, verdicts
from headwise.studies.patch.shares import judged_shares

MOST_HEADS = 20
MOST_CONNECTIONS = 20
MARGIN = 0.1
"""The share by which heads must beat each control, to count as used."""
CONTROLS = {
    "random": "as many random heads of the same layers",
    "also_previous": "the attending heads that also follow the previous word",
    "same_value": "patching in the subject's own value",
}
PREVIOUS_WORD = "the heads that follow the previous word best"
"""Where they are other heads, they are a second path, which does not make the attending heads idle."""


class PatchResults:
    def __init__(self, record: Record) -> None:
        settings = record.run["settings"]
        self.record, self.attention, self.feature = record, settings["attention"], settings["feature"]
        self.ranking: str | None = settings["ranking"]
        self.cue = "subject" if self.feature else "cue"

        sentences, heads = record.tables["gap"]["sentences"].item(), record.tables["head_effects"]
        self.heads = heads.assign(name=_names(heads, ""), value=heads["effect"].fillna(heads["estimate"]))
        self.exact = _largest_first(self._judged_heads(sentences).dropna(subset="effect"))
        self.correlation = float("nan")
        if len(self.exact) > 3 and self.exact[["effect", "estimate"]].std().all():
            self.correlation = self.exact["effect"].corr(self.exact["estimate"])

        links = judged_shares(record.tables["connections"], "effect", sentences)
        self.connections = _largest_first(links.assign(start=_names(links, "from_"), end=_names(links, "to_")))

        sets = record.tables["sufficiency"]
        for rival in *CONTROLS, "previous_word", "best":
            if f"over_{rival}" in sets:
                sets = judged_shares(sets, f"over_{rival}", sets["sentences"], f"over_{rival}_")
        self.sets = sets
        self.best = sets[(sets["choice"] == "best") & (sets["count"] == settings["best"])].iloc[0]
        self.attending, self.named, self.all = map(self._set, ("attending", "named", "all"))

        layers = record.tables["layer_effects"]
        self.layers = judged_shares(layers, "effect", layers["sentences"])

    def _judged_heads(self, sentences: int) -> pd.DataFrame:
        """Under mean patching the same items choose the heads and score them, so all heads count as tested."""
        if not self.feature:
            return judged_shares(self.heads, "effect", sentences)
        low, high = (self.heads[end].fillna(self.heads[f"estimate_{end}"]) for end in ("low", "high"))
        return self.heads.assign(verdict=verdicts(self.heads["value"], low, high, sentences, digits=2))

    def _set(self, choice: str) -> pd.Series | None:
        rows = self.sets[self.sets["choice"] == choice]
        return rows.iloc[0] if len(rows) else None


def controls_of(row: pd.Series) -> list[str]:
    return [name for name in CONTROLS if not np.isnan(row.get(name, np.nan))]


def is_used(row: pd.Series) -> Verdict:
    """Whether a set of heads beats all its controls, by the margin."""
    return against_all(against(row, name) for name in controls_of(row))


def against(row: pd.Series, control: str) -> Verdict:
    verdict, gain, low, high = (row[f"over_{control}{part}"] for part in ("_verdict", "", "_low", "_high"))
    enough = ENOUGH_ITEMS if "p" in row else ENOUGH_SENTENCES
    return by_margin(verdict, gain, low, high, row["sentences"], MARGIN, enough)


def _names(table: pd.DataFrame, prefix: str) -> pd.Series:
    return table[f"{prefix}layer"].astype(str) + "-" + table[f"{prefix}head"].astype(str)


def _largest_first(table: pd.DataFrame) -> pd.DataFrame:
    return table.sort_values("effect", key=lambda effects: -effects.abs(), kind="stable")
