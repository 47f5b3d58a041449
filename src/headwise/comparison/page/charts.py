"""What every comparison draws: headlines, paired differences and curves over training."""

from collections.abc import Iterator, Sequence

import altair as alt
import pandas as pd

from headwise.learning.page.charts import loss_chart
from headwise.report import marks, steps
from headwise.report.intervals import Series, baseline, clear_or_not, interval_chart
from headwise.report.long_names import label_expression, shortened, width_of, wrapped
from headwise.report.relations import MOST_SHOWN
from headwise.report.svg import PHONE_WIDTH, Figure, Panel, TwoWidths
from headwise.report.theme import SERIES
from headwise.report.wording import estimate, shown_of
from headwise.runs.comparison_view import MOST_PANELS, MOST_RUNS, PAIR, ComparedRuns

_LABELS, _PHONE_LABELS = 250, 150
_PANEL = 520
"""Two of them stand side by side."""
_MARGINS = 44
_MOST_PAIRS = 6
"""Of runs, relation by relation."""
_MOST_ROWS = 48
"""Lines of text in one panel, so that it fits a sheet of paper."""


def left_out(compared: ComparedRuns) -> dict[str, str]:
    differences, curves = compared.tables["differences"], compared.tables["curves"]
    drawn = compared.table("differences")
    pairs, drawn_pairs = (len(table.drop_duplicates(PAIR)) for table in (differences, drawn))
    paired = set(compared.main) & set(compared.metrics_of(differences))
    runs = (len(compared.names), len(compared.runs), "runs", "headlines")
    notices = {
        "headlines": [runs],
        "further_headlines": [runs, (MOST_PANELS - 1, len(compared.main) - 1, "further scores", "headlines")],
        "differences": [
            (min(drawn_pairs, MOST_RUNS), pairs, "pairs of runs", "differences"),
            (MOST_PANELS, len(paired), "scores", "differences"),
        ],
        "differences_by_relation": [
            (min(drawn_pairs, _MOST_PAIRS), pairs, "pairs of runs", "differences"),
            (MOST_SHOWN, len(set(differences["part"]) - {"all"}), "relations", "differences"),
        ],
        "curves": [
            (len(SERIES), curves["series"].nunique(), "training runs", "curves"),
            (len(_curve_metrics(compared)), len(compared.metrics_of(curves)), "scores", "curves"),
        ],
    }
    return {name: " ".join(shown_of(*count) for count in counts) for name, counts in notices.items()}


def figures(compared: ComparedRuns) -> dict[str, Figure]:
    differences = compared.table("differences")
    paired = [metric for metric in compared.main if metric in compared.metrics_of(differences)][:MOST_PANELS]

    def headlines(metrics: Sequence[tuple[str, str]], width: int) -> list[Panel]:
        return [panel for metric in metrics for panel in _headline(compared, *metric, width)]

    def paired_differences(width: int) -> list[Panel]:
        return [panel for metric in paired for panel in _differences(compared, *metric, width)]

    first, further = compared.main[:1], compared.main[1:MOST_PANELS]
    found: dict[str, Figure] = {
        "headlines": TwoWidths(headlines(first, 600), headlines(first, PHONE_WIDTH)),
        "further_headlines": TwoWidths(headlines(further, _PANEL), headlines(further, PHONE_WIDTH)),
        "differences": TwoWidths(paired_differences(_PANEL), paired_differences(PHONE_WIDTH)),
        "curves": [_curve(compared, *metric) for metric in _curve_metrics(compared)],
    }
    if not compared.is_training:
        found["loss"] = list(_losses(compared))
    if compared.comparison.by_relation:
        pairs = list(differences.groupby(PAIR, sort=False))[:_MOST_PAIRS]
        drawn = [_first_relations(compared, own) for _, own in pairs]
        scale = marks.common_scale(own[["difference", "low", "high"]] for own in drawn)
        found["differences_by_relation"] = [panel for own in drawn for panel in _by_relation(compared, own, scale)]
    return found


def _losses(compared: ComparedRuns) -> Iterator[Panel]:
    if "loss" in compared.tables:
        for series, loss in list(compared.tables["loss"].groupby("series", sort=False))[: len(SERIES)]:
            title = wrapped(str(series), 240)
            yield loss_chart(loss, steps.step_axis(loss["step"]), 260).properties(title=title, height=120)


def _curve_metrics(compared: ComparedRuns) -> list[tuple[str, str]]:
    curves = compared.tables["curves"]
    drawable = compared.metrics_of(curves)
    if compared.is_training:  # which has the curves of each series already
        return compared.leading if curves["series"].nunique() > 1 else []
    return [metric for metric in dict.fromkeys([*compared.leading, *drawable]) if metric in drawable][:MOST_PANELS]


def _interval_rows(
    compared: ComparedRuns,
    table: pd.DataFrame,
    row: str,
    metric: str,
    title: Sequence[str],
    width: int,
    scale: alt.Scale | None = None,
) -> Iterator[Panel]:
    """A dot with its interval for each headline or difference. Its label, in `row`, may have several lines."""
    is_difference = "difference" in table
    value, zero = "difference" if is_difference else "value", is_difference or compared.study.metric(metric).contrast
    table = table.assign(tip=_tips(table, row, value, compared.digits(metric))).reset_index(drop=True)
    room = _PHONE_LABELS if width == PHONE_WIDTH else _LABELS
    whole = {name: _lines(name, room) for name in table[row]}
    lines = max(map(len, whole.values()), default=1)
    short = [shortened((own[at] for own in whole.values() if own[at:]), room) for at in range(lines)]
    labels = {name: [short[at][line] for at, line in enumerate(own)] for name, own in whole.items()}
    plot = int(width - _MARGINS - max((width_of(line) for own in labels.values() for line in own), default=0))
    axis = alt.Axis(
        title=None,
        ticks=False,
        domain=False,
        grid=True,
        labelPadding=6,
        labelLimit=room + 20,
        labelOffset=-6 * (min(map(len, labels.values()), default=1) - 1),
        **label_expression(labels),
    )
    if scale is None and len(table) * lines > _MOST_ROWS:
        numbers = table.filter([value, "low", "high", "baseline"])
        scale = alt.Scale(domain=[numbers.min(axis=None), numbers.max(axis=None)], zero=zero, nice=True)
    axis_title = wrapped(compared.axis_title(metric, difference=is_difference), plot + 20)
    x = alt.X("value:Q", title=axis_title, scale=scale or alt.Scale(zero=zero, padding=8), axis=alt.Axis(tickCount=4))
    step = marks.ROW * lines - (1 if len(table) > 8 or lines > 1 else -9)
    for start in range(0, len(table), _MOST_ROWS // lines):
        rows = table[start : start + _MOST_ROWS // lines]
        series = clear_or_not("difference", rows["verdict"]) if is_difference else [Series("Model", "value")]
        if "baseline" in rows:
            series.append(baseline(compared.comparison.baselines[metric][0], "baseline"))
        y = alt.Y(f"{row}:N", scale=alt.Scale(domain=list(rows[row])), axis=axis)
        chart = interval_chart(rows, x, y, series, reference=0 if zero else None)
        chart = chart.properties(width=plot, height=alt.Step(step))
        yield chart.properties(title=alt.Title(list(title), frame="bounds", fontSize=12)) if title else chart


def _lines(label: str, room: int) -> list[str]:
    """A run's name that is too long gets a second line for what follows the model."""
    if "\n" in label or width_of(label) <= room:
        return label.split("\n")
    return label.split(" · ", 1)


def _tips(table: pd.DataFrame, label: str, value: str, digits: int) -> list[str]:
    rows = table[[label, value, "low", "high"]].itertuples(index=False)
    return [f"{name}: {estimate(x, low, high, digits)}" for name, x, low, high in rows]


def _title(compared: ComparedRuns, part: str, metric: str, width: int) -> list[str]:
    return wrapped(compared.title(part, metric), 0.85 * width)


def _headline(compared: ComparedRuns, part: str, metric: str, width: int) -> Iterator[Panel]:
    rows = compared.of("headlines", part, metric)
    if compared.is_training:
        order = list(compared.runs.sort_values(["series", "step"])["run"])
        rows = rows.sort_values("run", key=lambda runs: runs.map(order.index))
    if metric in compared.comparison.baselines:
        gains = compared.of("headlines", part, compared.comparison.baselines[metric][1]).set_index("run")["value"]
        if len(gains):
            rows = rows.assign(baseline=rows["value"] - rows["run"].map(gains))
    title = [] if part == "all" else list(shortened([part], 0.85 * width).values())
    return _interval_rows(compared, rows, "run", metric, title, width)


def _contrast(first: str, second: str) -> str:
    """`b − a` on two lines, with what the two names share said once."""
    one, other = first.split(" · "), second.split(" · ")
    common = [facet for facet in one if facet in other]
    sides = [" · ".join(facet for facet in own if facet not in common) for own in (other, one)]
    return f"{' · '.join(common)}: {sides[0]}\n− {sides[1]}" if common and all(sides) else f"{second}\n− {first}"


def _differences(compared: ComparedRuns, part: str, metric: str, width: int) -> Iterator[Panel]:
    rows = compared.of("differences", part, metric)[:MOST_RUNS]
    rows = rows.assign(pair=list(map(_contrast, rows["first_run"], rows["second_run"])))
    return _interval_rows(compared, rows, "pair", metric, _title(compared, part, metric, width), width)


def _first_relations(compared: ComparedRuns, rows: pd.DataFrame) -> pd.DataFrame:
    order = list(
        dict.fromkeys(["all", *(part for part, _ in compared.metrics), *compared.tables["differences"]["part"]])
    )
    return rows[rows["part"].isin(order[: MOST_SHOWN + 1])].sort_values(
        "part", key=lambda parts: parts.map(order.index)
    )


def _by_relation(compared: ComparedRuns, rows: pd.DataFrame, scale: alt.Scale) -> Iterator[Panel]:
    first, second, metric = rows[["first_run", "second_run", "metric"]].iloc[0]
    title = list(shortened(_contrast(first, second).split("\n"), 290).values())
    return _interval_rows(compared, rows, "part", metric, title, 340, scale)


def _curve(compared: ComparedRuns, part: str, metric: str) -> Panel:
    curves = compared.tables["curves"]
    styles = dict(zip(curves["series"].unique(), SERIES, strict=False))
    rows = curves[(curves["part"] == part) & (curves["metric"] == metric) & curves["series"].isin(list(styles))]
    rows = rows.assign(tip=_tips(rows, "run", "value", compared.digits(metric)))
    if curves["step"].notna().all() and not rows.duplicated(["series", "step"]).any():
        x = steps.step_axis(curves["step"], compared.step_unit)
    else:
        revisions = list(curves["revision"].unique())
        labels = label_expression(shortened(revisions, 110))
        axis = alt.Axis(title="Revision", labelAngle=-90, labelOverlap=True, **labels)
        x = alt.X("revision:N", scale=alt.Scale(domain=revisions), axis=axis)
    y = alt.Y("value:Q", title=wrapped(compared.axis_title(metric), 160), scale=alt.Scale(zero=False))
    lines = [marks.reference(y=0)] if compared.study.metric(metric).contrast else []
    for series, own in rows.groupby("series", sort=False):
        colour = styles[series][0]
        lines.append(marks.band(own.dropna(subset="low"), x, colour))
        lines.append(alt.Chart(own).mark_line(color=colour, strokeWidth=1.5, aria=False).encode(x=x, y=y))
    title = _title(compared, part, metric, 280)
    return alt.layer(*lines, marks.dots(rows, x, y, styles, columns=1), title=title, width=260, height=150)
