"""What every comparison draws: headlines, paired differences and curves over training; and the order of tasks."""

import altair as alt
import pandas as pd

from headwise.report import marks
from headwise.report.compare.shown import MOST_PANELS, MOST_RUNS, Shown, digits, title
from headwise.report.svg import Figure, Panel
from headwise.report.theme import BLUE, SERIES
from headwise.report.wording import estimate

_WIDE_LABELS = 260


def figures(shown: Shown) -> dict[str, Figure]:
    differences, curves = shown.table("differences"), shown.tables["curves"]
    paired = [metric for metric in shown.main if metric in shown.metrics_of(differences)]
    found: dict[str, Figure] = {
        "headlines": [_headline(shown, *metric) for metric in shown.main[:MOST_PANELS]],
        "differences": [_differences(shown.of("differences", *metric), *metric) for metric in paired[:MOST_PANELS]],
        "curves": [_curve(curves, *metric) for metric in shown.metrics_of(curves)[:MOST_PANELS]],
    }
    if shown.study in ("heads", "ablate"):
        pairs = list(differences.groupby(["first_run", "second_run"], sort=False))[:6]
        drawn = [_first_relations(shown, own) for _, own in pairs]
        scale = marks.common_scale(own[["difference", "low", "high"]] for own in drawn)
        found["differences_by_relation"] = [_by_relation(own, scale) for own in drawn]
    if shown.study == "layers":
        found["task_order"] = _task_order(shown.table("task_order"))
    return found


def _interval_rows(
    table: pd.DataFrame, row: str, value: str, name: object, *, zero: bool, scale: alt.Scale | None = None
) -> Panel:
    """A dot with its interval for each row, whose label may have several lines. `table` has `low`, `high` and `tip`."""
    y, lines = marks.rows(row, list(table[row]), _WIDE_LABELS), 1 + max(table[row].str.count("\n"), default=0)
    if lines > 1:
        axis: dict = {
            "labelExpr": "split(datum.value, '\\n')",
            "labelOffset": -6 * (lines - 1),
            "labelLimit": _WIDE_LABELS,
        }
        y = y.axis(title=None, ticks=False, domain=False, grid=True, labelPadding=6, **axis)
    x = alt.X(f"{value}:Q", title=None, scale=scale or alt.Scale(zero=zero), axis=alt.Axis(tickCount=5))
    dots = marks.dots(table.assign(series="value"), x, y, {"value": (BLUE, "circle")})
    layers = [*[marks.reference(x=0)] * zero, marks.whiskers(table.dropna(subset="low"), y), dots]
    return alt.layer(*layers, title=name).properties(width=220, height=alt.Step(marks.ROW * lines))


def _tips(table: pd.DataFrame, label: str, value: str, metric: str) -> list[str]:
    rows = table[[label, value, "low", "high"]].itertuples(index=False)
    return [f"{name}: {estimate(x, low, high, digits(metric))}" for name, x, low, high in rows]


def _headline(shown: Shown, part: str, metric: str) -> Panel:
    rows = shown.of("headlines", part, metric)
    rows = rows.assign(tip=_tips(rows, "run", "value", metric))
    return _interval_rows(rows, "run", "value", title(part, metric), zero=shown.study in ("heads", "ablate"))


def _contrast(first: str, second: str) -> str:
    """`b − a` on two lines, with what the two names share said once."""
    one, other = first.split(" · "), second.split(" · ")
    common = [facet for facet in one if facet in other]
    sides = [" · ".join(facet for facet in own if facet not in common) for own in (other, one)]
    return f"{' · '.join(common)}: {sides[0]}\n− {sides[1]}" if common and all(sides) else f"{second}\n− {first}"


def _differences(rows: pd.DataFrame, part: str, metric: str) -> Panel:
    rows = rows[:MOST_RUNS].assign(pair=lambda own: list(map(_contrast, own["first_run"], own["second_run"])))
    rows = rows.assign(tip=_tips(rows, "pair", "difference", metric))
    return _interval_rows(rows, "pair", "difference", title(part, metric), zero=True)


def _first_relations(shown: Shown, rows: pd.DataFrame) -> pd.DataFrame:
    order = [part for part, _ in shown.metrics]
    return rows.sort_values("part", key=lambda parts: parts.map(order.index))[:31]


def _by_relation(rows: pd.DataFrame, scale: alt.Scale) -> Panel:
    rows = rows.assign(tip=_tips(rows, "part", "difference", rows["metric"].iloc[0]))
    name = _contrast(*rows[["first_run", "second_run"]].iloc[0]).split("\n")
    return _interval_rows(rows, "part", "difference", alt.Title(name, limit=250, fontSize=12), zero=True, scale=scale)


def _curve(curves: pd.DataFrame, part: str, metric: str) -> Panel:
    styles = dict(zip(curves["series"].unique(), SERIES, strict=False))
    rows = curves[(curves["part"] == part) & (curves["metric"] == metric) & curves["series"].isin(list(styles))]
    rows = rows.assign(tip=_tips(rows, "run", "value", metric))
    axis = alt.Axis(title=None, labelAngle=-40, labelOverlap=True, labelLimit=110)
    x = alt.X("revision:N", scale=alt.Scale(domain=list(curves["revision"].unique())), axis=axis)
    y = alt.Y("value:Q", title=None, scale=alt.Scale(zero=False))
    lines = [
        layer
        for series, own in rows.groupby("series", sort=False)
        for layer in (
            marks.band(own.dropna(subset="low"), x, styles[series][0]),
            alt.Chart(own).mark_line(color=styles[series][0], strokeWidth=1.5, aria=False).encode(x=x, y=y),
        )
    ]
    return alt.layer(
        *lines, marks.dots(rows, x, y, styles, columns=1), title=title(part, metric), width=280, height=150
    )


def _task_order(order: pd.DataFrame) -> Figure:
    """Runs in sevens, each seven on the same axes."""
    order = order[order["reliable"]]
    tasks, runs = list(order.groupby("task")["depth"].mean().sort_values().index), list(order["run"].unique())
    panels = []
    for start in range(0, min(len(runs), 4 * len(SERIES)), len(SERIES)):
        styles = dict(zip(runs[start:], SERIES, strict=False))
        x, y, layers = (
            marks.percent("depth", "Expected layer, as a share of the depth (%)"),
            marks.rows("task", tasks),
            [],
        )
        for at, (run, (colour, _)) in enumerate(styles.items()):
            own = order[order["run"] == run].assign(series=run)
            own["tip"] = [f"{run}, {r.task}: {estimate(r.depth, r.low, r.high)}" for r in own.itertuples()]
            for chart in marks.whiskers(own, y, colour), marks.dots(own, x, y, styles, columns=1):
                chart.mark.yOffset = 7 * (at - (len(styles) - 1) / 2)
                layers.append(chart)
        panels.append(alt.layer(*layers).properties(width=380, height=alt.Step(14 + 7 * len(styles))))
    return panels
