"""Results of `patch` side by side."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import pandas as pd

from headwise.results.record import Record
from headwise.runs.study_comparison import Extract, ScoredUnits, StudyComparison, means, stacked
from headwise.stats.head_overlap import head_overlap
from headwise.studies.patch.shares import with_noise_of_means

_ESTIMATES = ["layer", "head", "estimate"]


class Comparison(StudyComparison):
    has_page = True
    unpaired_answer = "head_overlap"
    incidental = (
        *("strongest", "exact", "connected", "states", "brief", "patch_heads"),
        *("relation", "attention", "best", "ranking", "answers_from"),
    )
    sample = ("contrasts", "the same --seed and --sample, and a tokenizer that lets both align the same contrasts")

    def headlines(self, record: Record) -> pd.DataFrame:
        gap = record.tables["gap"]
        rows = [gap.assign(metric="gap", value=gap["gap"])]
        if (sets := record.tables.get("sufficiency")) is not None:
            best = sets[(sets["choice"] == "best") & (sets["count"] == record.run["settings"]["best"])]
            rows.append(best.assign(metric="restored", value=best["effect"]))
        return pd.concat(rows, ignore_index=True).assign(part="all")

    def scored(self, record: Record) -> list[ScoredUnits]:
        items = record.tables["contrasts"].query("use == 'scored'").assign(part="all")
        gap = items["weight"] * items["gap"]
        parts = [items.assign(metric="gap", sum=gap, count=items["weight"])]
        if "restored" in items:
            restored = with_noise_of_means(items["restored"].to_numpy(), items["value"].to_numpy())
            parts.append(items.assign(metric="restored", sum=items["weight"] * restored, count=gap))
        return [means("", pd.concat(parts))]

    def extract(self, record: Record) -> Extract:
        return replace(super().extract(record), table=record.tables.get("head_effects"))

    def tables(self, described: pd.DataFrame, extracts: Mapping[str, Extract]) -> dict[str, pd.DataFrame]:
        """Heads can be matched between runs of one model, or of its checkpoints. All heads have an estimate."""
        ranked = [(run, extracts[run.run].table) for run in described.itertuples()]
        rows, estimates = [], dict[str, pd.DataFrame]()
        for (first, one), (second, other) in combinations(ranked, 2):
            if one is None or other is None or len(one) != len(other):
                continue
            if first.weights == second.weights or first.model == second.model:
                found = head_overlap(one["estimate"].to_numpy(), other["estimate"].to_numpy(), list(one["layer"]))
                names = " ".join(f"{one['layer'][at]}-{one['head'][at]}" for at in found.heads)
                rows.append((first.run, second.run, found.shared, found.by_chance, found.correlation, names))
                estimates |= {first.run: one[_ESTIMATES], second.run: other[_ESTIMATES]}
        columns = ["first_run", "second_run", "shared", "by_chance", "correlation", "heads"]
        tables = {"head_overlap": pd.DataFrame(rows, columns=columns)}
        if estimates:
            tables["head_estimates"] = stacked(estimates)
        return tables
