"""What the pages of every fine-tuning say of the learning curves and the search."""

from collections.abc import Iterator

import pandas as pd

from headwise.report.wording import between, counted, fixed
from headwise.results.record import Record

METRICS = {"spearman": "Spearman", "pearson": "Pearson", "f1": "F1", "exact_match": "exact match"}


def scored_split(record: Record) -> str:
    return "test" if "test" in record.run["inputs"] else "dev"


def score_text(scores: pd.DataFrame, split: str, metric: str) -> str:
    row = scores[(scores["split"] == split) & (scores["metric"] == metric)].iloc[0]
    return f"{METRICS[metric]} {fixed(row['value'])} ({between(row['low'], row['high'])})"


def training_findings(record: Record, metric: str) -> Iterator[str]:
    curve, settings = record.tables["learning_curve"], record.run["settings"]
    dev = curve[curve["metric"] == metric].dropna()
    if len(dev) > 1:
        best, last = dev.loc[dev["value"].idxmax()], dev.iloc[-1]
        peak = f" It peaked at {fixed(best['value'])} in epoch {best['epoch']:.0f}."
        yield (
            f"On the dev set, {METRICS[metric]} went from {fixed(dev['value'].iloc[0])} after the first epoch to "
            f"{fixed(last['value'])} after the last, which is the model that was saved."
            + (peak if best["value"] > last["value"] + 0.5 else "")
        )
    if "trials" in record.tables:
        trials = record.tables["trials"]
        diverged = sum(trials.get("diverged", ()))
        yield (
            f"Of {counted(len(trials), 'learning rate')} tried, {settings['learning_rate']:.3g} did best on the dev "
            f"set, so the dev scores are optimistic. Trials stopped early: {trials['pruned'].sum()}."
            + (f" Trials whose loss did not stay finite: {diverged}." if diverged else "")
        )
