"""Accuracy for each kind of pair, how sure the model is, and what switching heads off does."""

from collections.abc import Iterator, Mapping, Sequence

import altair as alt
import numpy as np
import pandas as pd

from headwise.report import marks
from headwise.report.intervals import Series, baseline, interval_chart
from headwise.report.svg import Panel
from headwise.report.theme import BLUE, GREEN, GREY, INK, ORANGE
from headwise.report.wording import counted, estimate, fixed, signed
from headwise.studies.judge.claims import CHANCE

_CONDITIONS = {"distance": "Distance in words", "attractors": "Attractors", "length": "Length in pieces"}
_BASELINES = {
    "shorter sentence": ("shorter", GREY, "cross"),
    "word frequency": ("baseline", INK, marks.BAR),
    "word-blind": ("blind", GREEN, "square"),
    "window": ("window", ORANGE, "diamond"),
}


def figures(
    groups: Mapping[str, pd.DataFrame], changes: pd.DataFrame | None, judgements: pd.DataFrame, *, mean: bool
) -> Iterator[tuple[str, list[Panel]]]:
    for group in filter(groups.__contains__, ("phenomenon", "paradigm")):
        yield f"by_{group}", [accuracies(groups[group])]
    # By length, the shorter sentence's score is 0, 50 or 100 by definition.
    conditions = {
        title: groups[group].drop(columns="shorter", errors="ignore")
        for group, title in _CONDITIONS.items()
        if group in groups
    }
    yield "by_condition", [accuracies(rows, 200).properties(title=title) for title, rows in conditions.items()]
    yield "margins", [_margins(judgements["margin"], mean)]
    if changes is not None:
        yield "heads_off", [_changes(changes)]


def lens(layers: pd.DataFrame) -> Panel:
    tips = [f"Layer {r.layer}: {estimate(r.accuracy, r.low, r.high)}% right" for r in layers.itertuples()]
    x, y = marks.layer_axis(1, int(layers["layer"].max())), marks.percent("accuracy", "Pairs judged rightly (%)", alt.Y)
    line = alt.Chart(layers.assign(tip=tips)).mark_line(color=BLUE, point={"color": BLUE})
    curve = line.encode(x=x, y=y, description="tip:N")
    return alt.layer(marks.reference(y=CHANCE), marks.band(layers, x), curve, width=400, height=200)


def margin_figures(margins: pd.DataFrame, differences: pd.DataFrame, unit: str) -> Iterator[tuple[str, list[Panel]]]:
    yield "mean_margins", [_mean_margins(margins, unit)]
    if len(differences):
        yield "differences", [_differences(differences, unit)]


def _mean_margins(rows: pd.DataFrame, unit: str) -> Panel:
    tips = [
        f"{row.name}, {counted(row.count, 'pair')}: a margin of {estimate(row.margin, row.low, row.high, 2)}; "
        f"{fixed(row.unaided_margin, 2)} in the {counted(row.unaided_count, 'pair')} that no baseline gets right"
        for row in rows.itertuples()
    ]
    x = alt.X("value:Q", axis=alt.Axis(title=f"Good minus bad ({unit})", tickCount=6))
    series = [
        Series("all pairs", "margin"),
        Series(
            "those that no baseline gets right", "unaided_margin", ORANGE, "diamond", None, rows["unaided_count"] > 0
        ),
    ]
    return _by_name(rows.assign(tip=tips), x, series)


def _differences(rows: pd.DataFrame, unit: str) -> Panel:
    tips = [
        f"{row.name}, {counted(row.sentences, 'item')}: {estimate(row.difference, row.low, row.high, 2, signed)}"
        for row in rows.itertuples()
    ]
    x = alt.X("value:Q", axis=alt.Axis(title=f"Difference in the margin ({unit})", tickCount=6))
    series = [
        Series("the same words change", "difference", only=rows["same_change"]),
        Series("other words or lengths", "difference", GREY, "diamond", only=~rows["same_change"]),
    ]
    return _by_name(rows.assign(tip=tips), x, series)


def accuracies(rows: pd.DataFrame, width: int = 380) -> Panel:
    baselines = {name: look for name, look in _BASELINES.items() if look[0] in rows}
    tips = [
        f"{row['name']}, {counted(row['count'], 'pair')}: {estimate(row['accuracy'], row['low'], row['high'])}% right; "
        + ", ".join(f"{name} {fixed(row[column])}%" for name, (column, _, _) in baselines.items())
        for _, row in rows.iterrows()
    ]
    series = [Series("model", "accuracy"), *(baseline(name, *look) for name, look in reversed(baselines.items()))]
    rows = rows[["name", "low", "high", "verdict", *(kind.column for kind in series)]].assign(tip=tips)
    return _by_name(rows, marks.percent("value", "Pairs judged rightly (%)"), series, CHANCE, width)


def _by_name(rows: pd.DataFrame, x: alt.X, series: Sequence[Series], reference: float = 0, width: int = 380) -> Panel:
    y = marks.rows("name", list(rows["name"]), longest=290)
    chart = interval_chart(rows, x, y, series, reference=reference, verdicts=rows["verdict"])
    return chart.properties(width=width, height=marks.ROW * len(rows))


def _margins(margins: pd.Series, mean: bool) -> Panel:
    """Bins end at 0, so that a tie is among the wrong. The outermost take all beyond."""
    step = float(f"{max(margins.abs().quantile(0.98), 1e-3) / 20:.1g}")
    counts = np.ceil(margins / step).clip(-24, 25).value_counts().sort_index()
    bins = pd.DataFrame({"from": step * (counts.index - 1), "to": step * counts.index, "pairs": counts.to_numpy()})
    bins["series"] = np.where(counts.index > 0, "right", "wrong")
    bins["tip"] = [f"{counted(n, 'pair')} near {signed(to, 2)}" for n, to in zip(counts, bins["to"], strict=True)]
    unit = "nats a piece" if mean else "nats"
    x = alt.X("from:Q", axis=alt.Axis(title=f"Good less bad ({unit})", tickCount=7, grid=False))
    bars = (
        alt.Chart(bins)
        .mark_bar()
        .encode(
            x=x,
            x2="to:Q",
            y=alt.Y("pairs:Q", axis=alt.Axis(title="Pairs", tickCount=4, tickMinStep=1)),
            y2=alt.datum(0),
            color=marks.key({"wrong": ORANGE, "right": BLUE}),
            description="tip:N",
        )
    )
    return alt.layer(bars, marks.reference(x=0), width=420, height=140)


def _changes(rows: pd.DataFrame) -> Panel:
    tips = [
        f"{row.name}, {counted(row.count, 'pair')}: {estimate(row.change, row.low, row.high, form=signed)} points; "
        f"random heads {estimate(row.random_change, row.random_low, row.random_high, form=signed)}"
        for row in rows.itertuples()
    ]
    rows = rows.assign(name=rows["name"].where(rows["group"] != "all", "all pairs"))
    x = alt.X("value:Q", axis=alt.Axis(title="Change in accuracy (points)", tickCount=5))
    series = Series("the named heads", "change", ORANGE), baseline("random heads", "random_change", GREY, "diamond")
    return _by_name(rows.assign(tip=tips), x, series)
