"""The charts of `headwise trees`."""

from collections.abc import Iterator
from typing import Any

import altair as alt
import pandas as pd

from headwise.report import marks, scatter
from headwise.report.intervals import Series, baseline, interval_chart
from headwise.report.theme import BLUE, GREY, INK, ORANGE, PURPLE, SERIES, category_colours
from headwise.report.wording import estimate, fixed
from headwise.studies.trees.page.results import LABELS, TreeResults

MOST_PANELS = 6
MOST_RELATIONS = 20
_LINES = {
    "Probe": ("value", BLUE, [1, 0]),
    "Chain": ("chain", GREY, [4, 3]),
    "Untrained": ("untrained", PURPLE, [2, 2]),
}


def figures(results: TreeResults, layout: pd.DataFrame) -> Iterator[tuple[str, list[Any]]]:
    tests = results.tests[:MOST_PANELS]
    first = results.tests[0]
    yield "uuas_by_layer", [_curve(results, test, "uuas", test) for test in results.tests]
    measures = ("las", "spearman", "root")
    yield "by_layer", [_curve(results, first, m, first) for m in measures if len(results.of(results.best, first, m))]
    for by in ("relation", "length"):
        parts = (results.arcs[(results.arcs["test"] == test) & (results.arcs["by"] == by)] for test in tests)
        yield f"by_{by}", [_groups(rows, by) for rows in parts if len(rows)]
    if results.ranks is not None:
        yield "ranks", [_ranks(results.of(results.ranks, test, "uuas"), test) for test in tests]
    if len(results.trains) > 1:
        for metric in ["uuas"] if results.distance_only else ["uuas", "las"]:
            yield f"transfer_{metric}", [_matrix(results, metric)]
    if len(layout):
        yield "arc_layout", [_layout(layout, by) for by in ("relation", "test")[: 1 + (layout["test"].nunique() > 1)]]


def _title(text: str) -> alt.Title:
    return alt.Title(text, limit=280)


def _tips(rows: pd.DataFrame, names: pd.Series) -> pd.DataFrame:
    scores = (estimate(row.value, row.low, row.high) for row in rows.itertuples())
    return rows.assign(tip=[f"{name}: {score}" for name, score in zip(names, scores, strict=True)])


def _curve(results: TreeResults, test: str, metric: str, title: str) -> Any:
    rows = results.of(results.layers, test, metric)
    baselines = results.of(results.baselines, test, metric).set_index("baseline")["value"]
    rows = _tips(rows, "Layer " + rows["layer"].astype(str))[["layer", "value", "low", "high", "tip"]].assign(
        **baselines
    )
    x = marks.layer_axis(0, int(results.layers["layer"].max()))
    scale = alt.Scale(domain=[min(0, *rows["low"]) if len(rows) else 0, 100])
    y = alt.Y("value:Q", scale=scale, axis=alt.Axis(title=LABELS[metric], tickCount=5))
    lines = {name: style for name, style in _LINES.items() if style[0] in rows}
    best = [int(n) for text in results.of(results.best, test, metric)["layers"] for n in text.split()]
    return alt.layer(
        marks.columns_as_lines(rows, "layer", x, y, lines, legend=True),
        marks.band(rows, x),
        alt.Chart(rows).mark_circle(color=BLUE, size=28, opacity=1).encode(x=x, y=y, description="tip:N"),
        alt.Chart(rows[rows["layer"].isin(best)]).mark_point(color=ORANGE, size=150, aria=False).encode(x=x, y=y),
    ).properties(width=260, height=170, title=_title(title))


def _groups(rows: pd.DataFrame, by: str) -> Any:
    if by == "relation":
        rows = rows.nlargest(MOST_RELATIONS, "count").sort_values("value", ascending=False, kind="stable")
    rows, y = _tips(rows, rows["group"]), marks.rows("group", list(rows["group"]))
    rows["tip"] += [f" of {row.count:,} arcs; the chain has {fixed(row.chain)}" for row in rows.itertuples()]
    series = Series("Probe", "value"), baseline("Chain", "chain", GREY)
    return interval_chart(rows, marks.percent("value", "Arcs recovered (%)"), y, series).properties(
        width=240, height=marks.ROW * len(rows), title=_title(rows["test"].iloc[0])
    )


def _ranks(rows: pd.DataFrame, title: str) -> Any:
    rows = _tips(rows, "Rank " + rows["rank"].astype(str))
    axis = alt.Axis(title="Rank", values=list(rows["rank"]), format="d", labelOverlap=True)
    x = alt.X("rank:Q", scale=alt.Scale(type="log", base=2, nice=False, padding=10), axis=axis)
    base = alt.Chart(rows).encode(x=x, y=marks.percent("value", LABELS["uuas"], alt.Y))
    points = base.mark_circle(color=BLUE, size=40, opacity=1).encode(description="tip:N")
    chart = alt.layer(base.mark_line(color=BLUE, aria=False), marks.band(rows, x), points)
    return chart.properties(width=260, height=170, title=_title(title))


def _matrix(results: TreeResults, metric: str) -> Any:
    rows = results.matrix[results.matrix["metric"] == metric]
    rows = _tips(rows, "Trained on " + rows["train"] + ", scored on " + rows["test"])
    rows = rows.assign(accuracy=rows["value"], label=[fixed(value, 0) for value in rows["value"]])
    bare: dict[str, Any] = {"ticks": False, "domain": False, "labelLimit": 150}
    x = alt.X("test:N", sort=results.tests, axis=alt.Axis(title="Scored on", labelAngle=-90, **bare))
    y = alt.Y("train:N", sort=results.trains, axis=alt.Axis(title="Trained on", **bare))
    base = alt.Chart(rows).encode(x=x, y=y)
    ink = alt.when(alt.datum.accuracy > 52).then(alt.value("white")).otherwise(alt.value(INK))
    return alt.layer(
        base.mark_rect(stroke="white").encode(color=marks.accuracy_colour(legend=False), description="tip:N"),
        base.mark_text(aria=False).encode(text="label:N", color=ink),
    ).properties(width=30 * len(results.tests), height=26 * len(results.trains))


def _layout(arcs: pd.DataFrame, by: str) -> Any:
    points, x, y = scatter.plane(arcs, 340)
    names = sorted(set(points[by]))
    tips = points["relation"] + ": " + points["word"] + " → " + points["governor_word"] + " (" + points["test"] + ")"
    styles = {
        name: (colour, SERIES[at % len(SERIES)][1])
        for at, (name, colour) in enumerate(zip(names, category_colours(len(names)), strict=True))
    }
    points = points[["x", "y"]].round(1).assign(series=points[by], tip=tips)
    chart = marks.dots(points, x, y, styles, columns=4 if by == "relation" else 1)
    return chart.mark_point(filled=True, size=22, opacity=0.8).properties(width=340, height=340)
