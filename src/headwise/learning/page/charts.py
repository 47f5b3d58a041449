"""The accuracy and the loss by step, and the table of checkpoints × phenomena or relations."""

from collections.abc import Iterator, Sequence

import altair as alt
import numpy as np
import pandas as pd

from headwise.learning.page.tracks import MOST_PARTS, Track, spoken
from headwise.report import marks
from headwise.report.steps import step_axis
from headwise.report.svg import KEEPS_ITS_WIDTH, Figure, Panel, TwoWidths
from headwise.report.theme import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, SERIES, SKY
from headwise.report.wording import estimate, fixed, shown_of
from headwise.stats.verdicts import Verdict

_WIDTHS = 550, 275
"""Of a plot, on a desktop and on a phone."""
_COLUMNS = 21, 6
"""Of the table of checkpoints."""
_CELLS_WIDTH, _WIDEST_CELL, _LABELS = 484, 36, 190
"""The wide table fits a paper's page with its labels, and its narrowest cell holds “100”."""
_MOST_DOTS = 60
_AXIS = 26
"""Pixels for the numbers of a vertical axis, so that the loss lines up with the accuracy."""
_BASELINES = [(ORANGE, [6, 3]), (GREEN, [2, 2]), (PURPLE, [8, 3, 2, 3])]
_NOT_AHEAD = "Not clearly above"
_CELLS = {"Above baselines and start": BLUE, "Above baselines only": SKY, _NOT_AHEAD: "#eef1f4"}


def figures(tracks: Sequence[Track]) -> Iterator[tuple[str, Figure]]:
    seen = set[str]()
    for track in tracks:
        loss, seen = track.loss[:0] if track.series in seen else track.loss, seen | {track.series}
        yield track.figure("learning"), TwoWidths(*(_curves(track, loss, width) for width in _WIDTHS))
        if len(track.parts):
            cell = min(_WIDEST_CELL, _CELLS_WIDTH // (len(track.some_steps(_COLUMNS[0])) + 1))
            wide, narrow = _by_part(track, _COLUMNS[0], _LABELS, cell), _by_part(track, _COLUMNS[1], 135, 26)
            yield track.figure("checkpoints"), TwoWidths([wide], [narrow])
        if len(track.split):
            yield track.figure("by_length"), TwoWidths(*([_split(track, width)] for width in _WIDTHS))


def left_out(tracks: Sequence[Track]) -> dict[str, str]:
    notices = {}
    for track in tracks:
        steps = "All checkpoints are in tables/accuracy_by_step.csv." if len(track.total) > _COLUMNS[0] else ""
        parts = shown_of(MOST_PARTS, len(track.parts), track.kind(), "accuracy_by_step")
        notices[track.figure("checkpoints")] = parts or steps
    return notices


def _tips(rows: pd.DataFrame, track: Track) -> list[str]:
    return [f"{spoken(r.part)}, {track.at(r.step)}: {estimate(r.accuracy, r.low, r.high)}%" for r in rows.itertuples()]


def _axis(title: str, ticks: int) -> alt.Axis:
    return alt.Axis(title=title, tickCount=ticks, minExtent=_AXIS)


def _curves(track: Track, loss: pd.DataFrame, width: int) -> list[Panel]:
    """The accuracy with its baselines, and under it the loss."""
    total, is_narrow = track.total, width == _WIDTHS[1]
    loss = loss[loss["step"] <= total["step"].max()]
    x = step_axis(total["step"], track.unit, also=loss["step"])
    y = alt.Y("value:Q", scale=alt.Scale(zero=False), axis=_axis("Accuracy (%)", 5))
    styles = {"Model": ("accuracy", BLUE, [1, 0])}
    others = iter(_BASELINES)
    for column, name in track.baselines.items():
        colour, dashes = (GREY, [4, 3]) if column == "chance" else next(others)
        styles[name.removeprefix("the ").capitalize()] = column, colour, dashes
    lines = marks.columns_as_lines(total, "step", x, y, styles, legend=True, columns=2 if is_narrow else 5)
    points = total[["step"]].assign(value=total["accuracy"], tip=_tips(total, track))
    is_ahead, size = total["verdict"] == Verdict.ABOVE, 55 if len(total) <= _MOST_DOTS else 12
    dots = [
        alt.Chart(points[rows]).mark_point(stroke=BLUE, fill=fill, size=size, opacity=1, strokeWidth=1.3)
        for rows, fill in ((is_ahead, BLUE), (~is_ahead, "white"))
    ]
    layers = (
        marks.band(total[["step", "low", "high"]], x),
        lines,
        *(d.encode(x=x, y=y, description="tip:N") for d in dots),
    )
    panels = [alt.layer(*layers, width=width, height=150 if is_narrow else 175)]
    return [*panels, loss_chart(loss, x, width)] if len(loss) else panels


def loss_chart(loss: pd.DataFrame, x: alt.X, width: int) -> Panel:
    styles = {"Training": ("loss", INK, [1, 0]), "Validation": ("eval_loss", PURPLE, [4, 3])}
    styles = {name: style for name, style in styles.items() if loss[style[0]].notna().any()}
    y = alt.Y("value:Q", scale=alt.Scale(zero=False), axis=_axis("Loss", 3))
    lines = marks.columns_as_lines(loss, "step", x, y, styles, legend="Validation" in styles, columns=2)
    # A line through a single value would not be seen.
    return (lines.mark_line(point=True, aria=False) if len(loss) == 1 else lines).properties(width=width, height=62)


def _by_part(track: Track, most_steps: int, labels: int, cell: int) -> Panel:
    parts, steps = track.parts[:MOST_PARTS], track.some_steps(most_steps)
    rows = track.scores[track.scores["step"].isin(steps)].merge(parts[["group", "part"]])
    is_ahead = rows["verdict"] == Verdict.ABOVE
    kinds = np.select([is_ahead & (rows["change_verdict"] == Verdict.ABOVE), is_ahead], list(_CELLS)[:2], _NOT_AHEAD)
    cells = rows[["part"]].assign(
        column=rows["step"].map("{:,}".format),
        text=rows["accuracy"].map(lambda accuracy: fixed(accuracy, 0)),
        series=kinds,
        tip=_tips(rows, track),
    )
    baselines = parts[["part"]].assign(column="Baseline", text=parts["baseline_accuracy"].map(lambda x: fixed(x, 0)))
    columns = [*(f"{step:,}" for step in steps), "Baseline"]
    title = track.unit.capitalize()
    if len(steps) < len(track.total):
        title += f" ({len(steps)} of {len(track.total):,} checkpoints)"
    axis = alt.Axis(title=title, labelAngle=-50, ticks=False, domain=False, labelFontSize=11)
    x = alt.X("column:N", scale=alt.Scale(domain=columns), axis=axis)
    y = marks.rows("part", list(parts["part"]), labels, say=spoken, grid=False)
    colour = marks.key(_CELLS, columns=3 if most_steps == _COLUMNS[0] else 1)
    is_dark = cells["series"] == next(iter(_CELLS))
    numbers = [
        alt.Chart(table[["part", "column", "text"]]).mark_text(aria=False, color=ink).encode(x=x, y=y, text="text:N")
        for table, ink in ((cells[is_dark], "white"), (pd.concat([cells[~is_dark], baselines]), INK))
    ]
    boxes = alt.Chart(cells).mark_rect(stroke="white").encode(x=x, y=y, color=colour, description="tip:N")
    return alt.layer(boxes, *numbers, width=alt.Step(cell), height=alt.Step(marks.ROW), usermeta=KEEPS_ITS_WIDTH)


def _split(track: Track, width: int) -> Panel:
    rows = track.split[["part", "step", "accuracy", "low", "high"]]
    rows = rows.assign(series=rows["part"].str.capitalize(), value=rows["accuracy"], tip=_tips(rows, track))
    styles = dict(zip(rows["series"].unique(), SERIES, strict=False))
    x, y = step_axis(rows["step"], track.unit), marks.percent("value", "Accuracy (%)", alt.Y)
    layers = [marks.reference(y=50)]
    for name, own in rows.drop(columns="part").groupby("series", sort=False):
        line = alt.Chart(own).mark_line(color=styles[name][0], strokeWidth=1.5, aria=False)
        layers += [marks.band(own, x, styles[name][0]), line.encode(x=x, y=y)]
    marked = rows[rows["step"].isin(track.some_steps(_COLUMNS[0]))].drop(columns="part")
    dots = marks.dots(marked, x, y, styles, columns=3 if width == _WIDTHS[0] else 2)
    return alt.layer(*layers, dots, width=width, height=160)
