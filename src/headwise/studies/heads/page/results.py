"""A heads result, cut down to the relations that its page shows."""

from itertools import product

import pandas as pd

from headwise.report.relations import frequent, only
from headwise.results.record import Record

LANDINGS = {
    "grandparent": "the grandparent",
    "sibling": "a sibling",
    "child": "a child",
    "neighbour": "a neighbour",
    "elsewhere": "some other word",
    "none": "no word",
}
FACTORS = {
    "rare_offset": "an unusual offset",
    "atypical_words": "words atypical of the relation",
    "pieces": "more pieces",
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

    def table(self, name: str, **values: object) -> pd.DataFrame:
        return only(self.record.tables[name], self.relations, **values)

    def best(self, signal: str | None = None, direction: str | None = None) -> pd.DataFrame:
        """With each head's `name`, such as 7-5."""
        rows = self.table("best_heads", signal=signal or self.signal, direction=direction or self.direction)
        return rows.assign(name=rows["layer"].astype(str) + "-" + rows["head"].astype(str))
