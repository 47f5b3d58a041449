"""Results of `patch` side by side."""

import pandas as pd

from headwise.results.record import Record
from headwise.runs.comparing import Scored, StudyComparison, means


class Comparison(StudyComparison):
    incidental = ("strongest", "exact", "connected", "states", "relation", "attention", "best")
    sample = ("contrasts", "the same --seed and --sample, and a tokenizer that lets both align the same contrasts")

    def headlines(self, record: Record) -> pd.DataFrame:
        gap = record.tables["gap"]
        rows = [gap.assign(metric="gap", value=gap["gap"])]
        if (sets := record.tables.get("sufficiency")) is not None:
            best = sets[(sets["choice"] == "best") & (sets["count"] == record.run["settings"]["best"])]
            rows.append(best.assign(metric="restored", value=best["effect"]))
        return pd.concat(rows, ignore_index=True).assign(part="all")

    def scored(self, record: Record) -> list[Scored]:
        items = record.tables["contrasts"].query("use == 'scored'").assign(part="all")
        parts = [items.assign(metric="gap", sum=items["gap"], count=1)]
        if "restored" in items:
            parts.append(items.assign(metric="restored", sum=items["restored"], count=items["gap"]))
        return [means("", pd.concat(parts))]
