"""The dot-and-interval chart: a row for each category, with its estimate, its interval and its baselines."""

from collections.abc import Sequence
from dataclasses import dataclass

import altair as alt
import pandas as pd

from headwise.report import marks
from headwise.report.theme import BLUE, INK
from headwise.stats.verdicts import CLEAR, Verdict


@dataclass(frozen=True)
class Series:
    """One kind of dot, which the legend explains."""

    name: str
    column: str
    colour: str = BLUE
    shape: str = "circle"
    interval: tuple[str, str] | None = ("low", "high")
    """The columns of its two ends."""
    only: pd.Series | None = None
    """Which of the table's rows have such a dot, if not all."""


def baseline(name: str, column: str, colour: str = INK, shape: str = marks.BAR) -> Series:
    return Series(name, column, colour, shape, interval=None)


def clear_or_not(column: str, verdicts: pd.Series) -> list[Series]:
    is_clear = verdicts.isin(CLEAR)
    rows = {"Clear": is_clear, "Not clear": ~is_clear}
    return [Series(name, column, *style, only=rows[name]) for name, style in marks.CLEAR_OR_NOT.items()]


def interval_chart(
    table: pd.DataFrame,
    x: alt.X,
    y: alt.Y,
    series: Sequence[Series],
    *,
    reference: float | None = None,
    verdicts: pd.Series | None = None,
    apart: bool = False,
    legend_columns: int = 2,
) -> alt.LayerChart:
    """`table` has a `tip` and the column of `y`; `x` plots `value`. The first series is drawn on top.

    Args:
        reference: where a dashed line stands, such as at 0 or at chance.
        verdicts: each row's. One without a verdict has too few items, and its interval is left out as too narrow.
        apart: each series has a line of its own within the row.
    """
    trusted = pd.Series(True, table.index) if verdicts is None else verdicts != Verdict.NONE
    points, lines = [], []
    for kind in reversed(series):
        shown = pd.Series(True, table.index) if kind.only is None else kind.only
        points.append(table[shown].assign(series=kind.name, value=table[shown][kind.column]))
        if kind.interval:
            ends = table[shown & trusted].dropna(subset=list(kind.interval)).assign(series=kind.name)
            lines.append(_line(ends, y, kind.colour, *kind.interval))
    styles = {kind.name: (kind.colour, kind.shape) for kind in series}
    layers = [*lines, marks.dots(pd.concat(points), x, y, styles, legend_columns)]
    if apart:
        offset = alt.YOffset("series:N", scale=alt.Scale(domain=list(styles), paddingOuter=0.6))
        layers = [layer.encode(yOffset=offset) for layer in layers]
    if reference is not None:
        layers.insert(0, marks.reference(x=reference))
    return alt.LayerChart(layer=layers)


def _line(table: pd.DataFrame, y: alt.Y, colour: str, low: str, high: str) -> alt.Chart:
    rule = alt.Chart(table).mark_rule(color=colour, strokeWidth=3, opacity=0.35, clip=True, aria=False)
    return rule.encode(x=f"{low}:Q", x2=f"{high}:Q", y=y)
