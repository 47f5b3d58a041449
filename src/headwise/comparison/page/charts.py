"""What every comparison draws: headlines, paired differences and curves over training."""

import altair as alt
import pandas as pd

from headwise.report import marks
from headwise.report.intervals import Series, clear_or_not, interval_chart
from headwise.report.relations import MOST_SHOWN
from headwise.report.svg import Figure, Panel
from headwise.report.theme import SERIES
from headwise.report.wording import estimate, shown_of
from headwise.runs.comparison_view import MOST_PANELS, MOST_RUNS, ComparedRuns

_WIDE_LABELS = 260
_MOST_PAIRS = 6
"""Of runs, relation by relation."""


def left_out(compared: ComparedRuns) -> dict[str, str]:
    differences, curves = compared.tables["differences"], compared.tables["curves"]
    drawn = compared.table("differences")
    pairs, drawn_pairs = (len(table.drop_duplicates(["first_run", "second_run"])) for table in (differences, drawn))
    paired = set(compared.main) & set(compared.metrics_of(differences))
    notices = {
        "headlines": [
            (len(compared.names), len(compared.runs), "runs", "headlines"),
            (MOST_PANELS, len(compared.main), "scores", "headlines"),
        ],
        "differences": [
            (min(drawn_pairs, MOST_RUNS), pairs, "pairs of runs", "differences"),
            (MOST_PANELS, len(paired), "scores", "differences"),
        ],
        "differences_by_relation": [
            (min(drawn_pairs, _MOST_PAIRS), pairs, "pairs of runs", "differences"),
            (MOST_SHOWN, len(set(differences["part"]) - {"all"}), "relations", "differences"),
        ],
        "curves": [
            (len(SERIES), curves["series"].nunique(), "series", "curves"),
            (MOST_PANELS, len(compared.metrics_of(curves)), "scores", "curves"),
        ],
    }
    return {name: " ".join(shown_of(*count) for count in counts) for name, counts in notices.items()}


def figures(compared: ComparedRuns) -> dict[str, Figure]:
    differences, curves = compared.table("differences"), compared.tables["curves"]
    paired = [metric for metric in compared.main if metric in compared.metrics_of(differences)]
    found: dict[str, Figure] = {
        "headlines": [_headline(compared, *metric) for metric in compared.main[:MOST_PANELS]],
        "differences": [_differences(compared, *metric) for metric in paired[:MOST_PANELS]],
        "curves": [_curve(compared, *metric) for metric in compared.metrics_of(curves)[:MOST_PANELS]],
    }
    if compared.comparison.by_relation:
        pairs = list(differences.groupby(["first_run", "second_run"], sort=False))[:_MOST_PAIRS]
        drawn = [_first_relations(compared, own) for _, own in pairs]
        scale = marks.common_scale(own[["difference", "low", "high"]] for own in drawn)
        found["differences_by_relation"] = [_by_relation(compared, own, scale) for own in drawn]
    return found


def _interval_rows(
    compared: ComparedRuns, table: pd.DataFrame, row: str, metric: str, title: object, scale: alt.Scale | None = None
) -> Panel:
    """A dot with its interval for each headline or difference. Its label, in `row`, may have several lines."""
    is_difference = "difference" in table
    zero = is_difference or compared.study.metric(metric).contrast
    table = table.assign(tip=_tips(table, row, "difference" if is_difference else "value", compared.digits(metric)))
    y, lines = marks.rows(row, list(table[row]), _WIDE_LABELS), 1 + max(table[row].str.count("\n"), default=0)
    if lines > 1:
        axis: dict = {
            "labelExpr": "split(datum.value, '\\n')",
            "labelOffset": -6 * (lines - 1),
            "labelLimit": _WIDE_LABELS,
        }
        y = y.axis(title=None, ticks=False, domain=False, grid=True, labelPadding=6, **axis)
    axis_title = compared.axis_title(metric, difference=is_difference)
    x = alt.X("value:Q", title=axis_title, scale=scale or alt.Scale(zero=zero), axis=alt.Axis(tickCount=5))
    series = clear_or_not("difference", table["verdict"]) if is_difference else [Series("value", "value")]
    chart = interval_chart(table, x, y, series, reference=0 if zero else None)
    return chart.properties(title=title, width=220, height=alt.Step(marks.ROW * lines))


def _tips(table: pd.DataFrame, label: str, value: str, digits: int) -> list[str]:
    rows = table[[label, value, "low", "high"]].itertuples(index=False)
    return [f"{name}: {estimate(x, low, high, digits)}" for name, x, low, high in rows]


def _headline(compared: ComparedRuns, part: str, metric: str) -> Panel:
    return _interval_rows(compared, compared.of("headlines", part, metric), "run", metric, compared.title(part, metric))


def _contrast(first: str, second: str) -> str:
    """`b − a` on two lines, with what the two names share said once."""
    one, other = first.split(" · "), second.split(" · ")
    common = [facet for facet in one if facet in other]
    sides = [" · ".join(facet for facet in own if facet not in common) for own in (other, one)]
    return f"{' · '.join(common)}: {sides[0]}\n− {sides[1]}" if common and all(sides) else f"{second}\n− {first}"


def _differences(compared: ComparedRuns, part: str, metric: str) -> Panel:
    rows = compared.of("differences", part, metric)[:MOST_RUNS]
    rows = rows.assign(pair=list(map(_contrast, rows["first_run"], rows["second_run"])))
    return _interval_rows(compared, rows, "pair", metric, compared.title(part, metric))


def _first_relations(compared: ComparedRuns, rows: pd.DataFrame) -> pd.DataFrame:
    order = list(
        dict.fromkeys(["all", *(part for part, _ in compared.metrics), *compared.tables["differences"]["part"]])
    )
    return rows[rows["part"].isin(order[: MOST_SHOWN + 1])].sort_values(
        "part", key=lambda parts: parts.map(order.index)
    )


def _by_relation(compared: ComparedRuns, rows: pd.DataFrame, scale: alt.Scale) -> Panel:
    first, second, metric = rows[["first_run", "second_run", "metric"]].iloc[0]
    title = alt.Title(_contrast(first, second).split("\n"), limit=250, fontSize=12)
    return _interval_rows(compared, rows, "part", metric, title, scale)


def _curve(compared: ComparedRuns, part: str, metric: str) -> Panel:
    curves = compared.tables["curves"]
    styles = dict(zip(curves["series"].unique(), SERIES, strict=False))
    rows = curves[(curves["part"] == part) & (curves["metric"] == metric) & curves["series"].isin(list(styles))]
    rows = rows.assign(tip=_tips(rows, "run", "value", compared.digits(metric)))
    axis = alt.Axis(title="Revision", labelAngle=-40, labelOverlap=True, labelLimit=110)
    x = alt.X("revision:N", scale=alt.Scale(domain=list(curves["revision"].unique())), axis=axis)
    y = alt.Y("value:Q", title=compared.axis_title(metric), scale=alt.Scale(zero=False))
    lines = [
        layer
        for series, own in rows.groupby("series", sort=False)
        for layer in (
            marks.band(own.dropna(subset="low"), x, styles[series][0]),
            alt.Chart(own).mark_line(color=styles[series][0], strokeWidth=1.5, aria=False).encode(x=x, y=y),
        )
    ]
    return alt.layer(
        *lines, marks.dots(rows, x, y, styles, columns=1), title=compared.title(part, metric), width=280, height=150
    )
