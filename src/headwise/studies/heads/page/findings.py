"""What the tables of `headwise heads` say, in sentences."""

from collections.abc import Iterator

import numpy as np

from headwise.report.relations import select
from headwise.report.wording import counted, listing, signed
from headwise.results.record import Record
from headwise.studies.heads.page.results import FACTORS, LANDINGS, HeadsResults


def findings(record: Record) -> list[str]:
    results = HeadsResults(record)
    return [
        text
        for topic in (_baseline, _ceiling, _place, _signals, _clusters, _failures, _landings)
        for text in topic(results)
    ]


def _baseline(results: HeadsResults) -> Iterator[str]:
    best = results.best()
    clear = best[best["gain_low"] > 0]
    text = (
        f"For {len(clear)} of {counted(len(best), 'relation')}, a single head finds the governor clearly more often "
        "than always guessing the relation's most common offset."
    )
    if len(clear):
        top = clear.loc[clear["gain"].idxmax()]
        text += (
            f" The widest margin is for {top['relation']}: head {top['name']} is right "
            f"{top['held_out_accuracy']:.1f}% of the time on held-out sentences, against {top['offset_accuracy']:.1f}%."
        )
    yield text


def _ceiling(results: HeadsResults) -> Iterator[str]:
    if results.model["causal"]:
        best = results.best(direction="to_governor")
        visible = np.average(best["ceiling"], weights=best["count"])
        yield (
            f"This model looks only backwards, so a dependent can see its governor in {visible:.0f}% of these arcs. "
            f"The other {100 - visible:.0f}% can be found only in the direction from_governor."
        )


def _place(results: HeadsResults) -> Iterator[str]:
    clear = results.best().query("gain_low > 0")
    if len(clear) > 1:
        low, high = clear["layer"].min(), clear["layer"].max()
        place = f"layer {low}" if low == high else f"layers {low} to {high}"
        text = f"Those heads are in {place} of {results.model['layers']}."
        busiest = clear["name"].value_counts().index[0]
        if len(served := clear.loc[clear["name"] == busiest, "relation"]) > 1:
            text += f" Head {busiest} alone is the best for {listing(served)}."
        yield text


def _signals(results: HeadsResults) -> Iterator[str]:
    if "signal_differences" in results.record.tables:
        gaps = results.table("signal_differences", direction=results.direction)
        gap = gaps["difference"]
        yield (
            f"The norm signal beats raw attention on {counted((gap > 0).sum(), 'relation')}, "
            f"ties on {(gap == 0).sum()} and loses on {(gap < 0).sum()}. "
            f"It is clearly ahead on {(gaps['low'] > 0).sum()} and clearly behind on {(gaps['high'] < 0).sum()}; "
            f"its median lead is {signed(gap.median())} points."
        )


def _clusters(results: HeadsResults) -> Iterator[str]:
    table = results.record.tables["cluster_agreement"].set_index("clustering")
    if len(table):
        maps, filtered = table.loc["by_maps"], table.loc["by_filtered_maps"]
        verdict = (
            "Relations with like offsets use like heads"
            if maps["p"] < 0.05
            else "Like offsets do not clearly mean like heads"
        )
        yield (
            f"{verdict}: {maps['agree']:.0f} of {maps['count']:.0f} fall in matching clusters (chance gives "
            f"{maps['chance']:.0f}), and {filtered['agree']:.0f} without each relation's most common offset."
        )


def _failures(results: HeadsResults) -> Iterator[str]:
    model = results.table("failure_model")
    weighed, parts = model["factor"].value_counts(), []
    for outcome, clear in ("misses", model["low"] > 1), ("hits", model["high"] < 1):
        counts = model.loc[clear, "factor"].value_counts().items()
        if causes := listing(
            f"{FACTORS[factor]} ({n} of {counted(weighed[factor], 'relation')})" for factor, n in counts
        ):
            parts.append(f"{outcome} go with {causes}")
    if parts:
        yield f"With the factors weighed together, {'; '.join(parts)}."


def _landings(results: HeadsResults) -> Iterator[str]:
    counts = results.table("landings").groupby("landing")[["count", "baseline_count"]].sum()
    usual, total = counts["count"].idxmax(), counts["count"].sum()
    if total:
        shares = (counts / counts.sum()).loc[usual]
        text = (
            f"Of {counted(total, 'missed arc')}, the largest share ({shares['count']:.0%}) lands on {LANDINGS[usual]}"
        )
        if counts["baseline_count"].any():
            text += f", as do {shares['baseline_count']:.0%} of the baseline's misses"
        if len(clear := select(results.table("landings"), landing="grandparent").query("count >= 10")):
            top = clear.loc[clear["share"].idxmax()]
            text += f". The grandparent draws the most for {top['relation']}: {top['share']:.0f}% of its misses"
        yield text + "."
