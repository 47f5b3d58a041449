"""A probe result, cut down to the relations that its page shows."""

import pandas as pd

from headwise.report.relations import frequent, only, select
from headwise.results.record import Record
from headwise.stats.verdicts import judged
from headwise.studies.probe.spread import with_spread

PROBES = {
    "words_tree": "With words, as a tree",
    "words": "With words",
    "attention_tree": "Heads alone, as a tree",
    "attention": "Heads alone",
    "word_blind": "Word-blind model",
    "untrained": "Untrained model",
    "offsets": "Offsets alone",
    "random": "Random inputs",
}


class ProbeResults:
    names = PROBES

    def __init__(self, record: Record) -> None:
        self.record, self.signal = record, record.run["settings"]["signal"]
        self.tables = dict(record.tables)
        against = self.tables["probe_against_heads"]
        self.relations = frequent(against.assign(count=against["train_count"]), record.run["settings"]["min_arcs"])
        self.overall = select(self.tables["probe_comparison"], relation="all")

        against = select(against, signal=self.signal)
        shown = only(against, self.relations)
        self.against_heads = judged(shown, "difference", shown["sentences"])
        if "resilience" in self.tables:
            self.tables["resilience"] = with_spread(self.tables["resilience"])

    def table(self, name: str, **values: object) -> pd.DataFrame:
        return only(self.tables[name], self.relations, **values)

    def uas(self, probe: str, signal: str = "") -> pd.Series:
        return select(self.overall, probe=probe, signal=signal).iloc[0]
