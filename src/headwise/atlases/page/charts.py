"""The four kinds of evidence on one axis of depth, and gains against what they might follow."""

from collections.abc import Callable, Iterator
from typing import Any

import altair as alt
import pandas as pd

from headwise.atlases.across import FEWEST, FEWEST_SENTENCES
from headwise.atlases.page.view import AtlasView
from headwise.atlases.questions import MAIN, MEASURES, SPLITTING
from headwise.report import marks
from headwise.report.svg import Panel
from headwise.report.theme import BLUE, GREY, SERIES, category_colours
from headwise.report.wording import estimate, fixed, signed
from headwise.stats.verdicts import Verdict

_WIDTH, _HEIGHT = 400, 88
_FACTORS = {"objects_first": "Objects before their verb (%)", SPLITTING: "Pieces in a word"}
_MOST_NAMED = 20
_Y = alt.Y("value:Q", scale=alt.Scale(zero=False), axis=alt.Axis(title=None, tickCount=3, minExtent=26))


def of_treebank(view: AtlasView, treebank: str) -> list[Panel]:
    """A line for each model."""
    if (points := view.curves.get(treebank)) is None:
        return []
    models = view.models_of(treebank)
    colour: Any
    if len(models) == 1:
        x, colour = _layers(points), alt.value(BLUE)
    else:
        colours = dict(zip(view.models, category_colours(len(view.models)), strict=True))
        x, colour = _relative_depth(), marks.key({model: colours[model] for model in models}, "model", columns=2)
    tips = [f"{r.model}, layer {r.layer}: {estimate(r.value, r.low, r.high)}" for r in points.itertuples()]
    has_verdict = [view.scores[r.model, treebank][r.measure].verdict != Verdict.NONE for r in points.itertuples()]
    shapes = alt.Scale(domain=models, range=[SERIES[view.models.index(m) % len(SERIES)][1] for m in models])
    shape = alt.Shape("model:N", scale=shapes, legend=alt.Legend(title=None, columns=2) if models[1:] else None)

    def panel(rows: pd.DataFrame) -> list[alt.Chart]:
        chart = alt.Chart(rows[["model", "layer", "depth", "value", "low", "high", "tip"]])
        band = alt.Chart(rows.loc[rows["has_verdict"], ["model", "layer", "depth", "low", "high"]])
        return [
            marks.reference(y=rows["baseline"].mean()),
            band.mark_area(opacity=0.15, aria=False).encode(x=x, y="low:Q", y2="high:Q", color=colour),
            chart.mark_line(strokeWidth=1.8, aria=False).encode(x=x, y=_Y, color=colour),
            chart.mark_point(filled=True, size=26, opacity=1).encode(
                x=x, y=_Y, color=colour, shape=shape, description="tip:N"
            ),
        ]

    return [_stacked(points.assign(tip=tips, has_verdict=has_verdict), panel, lambda measure: MAIN[measure].curve)]


def of_model(view: AtlasView, model: str) -> list[Panel]:
    """A line for each language, less its baseline, and their mean."""
    scores = view.of("atlas", model)
    scores = scores[scores["sentences"] >= FEWEST_SENTENCES]
    if not len(points := view.of("depth", model).merge(scores[["treebank", "measure", "language"]])):
        return []
    points["value"] -= points["baseline"]
    has_baseline = set(points.loc[points["baseline"] != 0, "measure"])
    x = _layers(points)

    def panel(rows: pd.DataFrame) -> list[alt.Chart]:
        each = rows.groupby(["language", "layer"], as_index=False)["value"].mean()
        mean = each.groupby("layer", as_index=False)["value"].mean()
        tips = [f"Layer {r.layer}: {signed(r.value)} points on average" for r in mean.itertuples()]
        thin = alt.Chart(each).mark_line(color=GREY, strokeWidth=1, opacity=0.35, aria=False)
        bold = alt.Chart(mean.assign(tip=tips)).mark_line(color=BLUE, strokeWidth=2.5, point={"color": BLUE})
        return [
            marks.reference(y=0),
            thin.encode(x=x, y=_Y, detail="language:N"),
            bold.encode(x=x, y=_Y, description="tip:N"),
        ]

    def subtitle(measure: str) -> str:
        curve = MAIN[measure].curve
        return curve.replace(" (%)", ", less the baseline (points)") if measure in has_baseline else curve

    return [_stacked(points, panel, subtitle)]


def factors(view: AtlasView, model: str) -> list[Panel]:
    return [chart for measure in MAIN for chart in _against_factors(view.of("languages", model, measure), measure)]


def _against_factors(languages: pd.DataFrame, measure: str) -> Iterator[Panel]:
    for factor, title in _FACTORS.items():
        if len(rows := languages.dropna(subset=factor)) >= FEWEST:
            tips = [f"{r.language}: {signed(r.gain)} at {fixed(getattr(r, factor))}" for r in rows.itertuples()]
            x = alt.X(f"{factor}:Q", scale=alt.Scale(zero=False, padding=14), axis=alt.Axis(title=title, tickCount=4))
            y = alt.Y("gain:Q", scale=alt.Scale(padding=10), axis=alt.Axis(title="Gain (points)", tickCount=4))
            chart = alt.Chart(rows[["language", "gain", factor]].assign(tip=tips, short=rows["language"].str[:3]))
            chart = chart.encode(x=x, y=y)
            dots = chart.mark_circle(color=BLUE, size=45, opacity=0.8).encode(description="tip:N")
            names = chart.mark_text(dy=-8, fontSize=9, color=GREY, aria=False).encode(text="short:N")
            layers = [names, dots] if len(rows) <= _MOST_NAMED else [dots]
            yield alt.layer(marks.reference(y=0), *layers, width=190, height=170, title=MEASURES[measure].label)


def _stacked(
    points: pd.DataFrame, layers: Callable[[pd.DataFrame], list[alt.Chart]], subtitle: Callable[[str], str]
) -> Panel:
    """A panel for each question that has a curve, with the axis under the last."""
    by_measure = dict(list(points.groupby("measure")))
    present = [measure for measure in MAIN if measure in by_measure]
    panels = []
    for measure in present:
        title = alt.Title(MEASURES[measure].label, subtitle=subtitle(measure), offset=3)
        charts = layers(by_measure[measure])
        for chart in charts if measure != present[-1] else ():
            if (x := chart.encoding.x) is not alt.Undefined:
                chart.encoding.x = x.axis(None)
        panels.append(alt.layer(*charts, width=_WIDTH, height=_HEIGHT, title=title))
    return alt.vconcat(*panels, spacing=14)


def _layers(points: pd.DataFrame) -> alt.X:
    """Up to the model's last one, which a curve may not reach: `depth` is the layer in percent of it."""
    return marks.layer_axis(0, round((100 * points["layer"] / points["depth"]).max()))


def _relative_depth() -> alt.X:
    axis = alt.Axis(title="Depth, in % of the model's layers", values=[0, 25, 50, 75, 100], grid=False)
    return alt.X("depth:Q", scale=alt.Scale(domain=[-4, 104], nice=False), axis=axis)
