"""A result of `patch` with its verdicts. Each table is one family of tests."""

import pandas as pd

from headwise.results.record import Record
from headwise.stats.verdicts import judged

MOST_HEADS = 20
MOST_CONNECTIONS = 20


class PatchResults:
    def __init__(self, record: Record) -> None:
        self.record, self.attention = record, record.run["settings"]["attention"]
        sentences, heads = record.tables["gap"]["sentences"].item(), record.tables["head_effects"]
        self.heads = heads.assign(name=_names(heads, ""), value=heads["effect"].fillna(heads["estimate"]))
        self.exact = _largest_first(judged(self.heads.dropna(subset="effect"), "effect", sentences, digits=2))
        self.correlation = float("nan")
        if len(self.exact) > 3 and self.exact[["effect", "estimate"]].std().all():
            self.correlation = self.exact["effect"].corr(self.exact["estimate"])

        links = judged(record.tables["connections"], "effect", sentences, digits=2)
        self.connections = _largest_first(links.assign(start=_names(links, "from_"), end=_names(links, "to_")))

        sets = judged(record.tables["sufficiency"], "over_random", sentences, "over_random_", digits=2)
        self.sets = judged(sets, "over_best", sentences, "over_best_", digits=2)
        of_ten = self.sets[self.sets["count"] == record.run["settings"]["best"]].set_index("choice")
        self.best, self.attending = of_ten.loc["best"], of_ten.loc["attending"] if self.attention else None

        layers = record.tables["layer_effects"]
        self.layers = judged(layers, "effect", layers["count"].clip(upper=sentences), digits=2)


def _names(table: pd.DataFrame, prefix: str) -> pd.Series:
    return table[f"{prefix}layer"].astype(str) + "-" + table[f"{prefix}head"].astype(str)


def _largest_first(table: pd.DataFrame) -> pd.DataFrame:
    return table.sort_values("effect", key=lambda effects: -effects.abs(), kind="stable")
