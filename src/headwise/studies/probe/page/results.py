"""A probe result, cut down to the relations that its page shows."""

import pandas as pd

from headwise.report.relations import frequent, only, select
from headwise.results.record import Record

PROBES = {
    "words_tree": "With words, as a tree",
    "words": "With words",
    "attention_tree": "Heads alone, as a tree",
    "attention": "Heads alone",
    "untrained": "Untrained model",
    "offsets": "Offsets alone",
    "random": "Random inputs",
}


class ProbeResults:
    names = PROBES

    def __init__(self, record: Record) -> None:
        self.record, self.signal = record, record.run["settings"]["signal"]
        against = record.tables["probe_against_heads"]
        self.relations = frequent(against.assign(count=against["train_count"]), record.run["settings"]["min_arcs"])
        self.overall = select(record.tables["probe_comparison"], relation="all")

    def table(self, name: str, **values: object) -> pd.DataFrame:
        return only(self.record.tables[name], self.relations, **values)

    def uas(self, probe: str, signal: str = "") -> pd.Series:
        return select(self.overall, probe=probe, signal=signal).iloc[0]
