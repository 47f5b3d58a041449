"""The charts of `headwise features`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import cycle, islice
from typing import Any

import altair as alt
import pandas as pd

from headwise.report import marks
from headwise.report.intervals import Series, baseline, interval_chart
from headwise.report.long_names import label_expression, shortened
from headwise.report.svg import Figure, TwoWidths
from headwise.report.theme import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, SERIES, category_colours
from headwise.report.wording import estimate, fixed
from headwise.stats.verdicts import Verdict
from headwise.studies.features.page.results import MOST_ROWS, WORDS, FeatureResults

MOST_PANELS = 12
Lines = Mapping[str, tuple[str, str, list[int]]]
_SOLID, _DASHED, _DOTTED = [1, 0], [4, 3], [2, 2]
_STEERING: Lines = {
    "At the subject or noun (controller)": ("effect", BLUE, _SOLID),
    "At the agreeing word (target)": ("target", ORANGE, _SOLID),
    "Random direction": ("control", GREY, _DASHED),
}
_CONTROLS: Lines = {
    "The feature's direction": ("effect", BLUE, _SOLID),
    "Random direction": ("control", GREY, _DASHED),
    "Another feature's direction": ("other", GREEN, _DOTTED),
    "The opposite direction": ("reverse", PURPLE, [7, 2]),
}
_AT_TARGET: Lines = {
    "At the agreeing word (target)": ("effect", ORANGE, _SOLID),
    "The same, skipping later layers": ("direct", INK, _DOTTED),
    "Random direction": ("control", GREY, _DASHED),
}
_ENCODING: Lines = {"Classifier": ("accuracy", BLUE, _SOLID), "Commonest value": ("baseline", GREY, _DASHED)}
_ERASURE: Lines = {"Feature erased": ("effect", BLUE, _SOLID), "Random label erased": ("control", GREY, _DASHED)}


def figures(results: FeatureResults) -> Iterator[tuple[str, Figure]]:
    def panels(table: str | pd.DataFrame, draw: Callable[[pd.DataFrame], Any]) -> list[Any]:
        parts = islice(results.each(table), MOST_PANELS)
        return [draw(rows).properties(width=200, height=150, title=_title(name)) for name, rows in parts]

    own, several = results.own, len(results.treebanks) > 1
    effects = marks.common_scale([own[["low", "high", "reverse", "other", "direct"]], pd.DataFrame([1.0])])
    steering = marks.common_scale([own[["effect", "control"]], own[["high"]], pd.DataFrame([1.0])])
    if results.picture == "steering":
        curves = _steering(own, steering)
        yield "steering", TwoWidths(*([curves.properties(width=width, height=180)] for width in (520, 280)))
    else:
        if len(results.steered) or len(results.classified):
            draw = _effects if results.picture == "effects" else _accuracies
            yield results.picture, TwoWidths([draw(results, 400)], [draw(results, 185)])
        yield "steering", panels(own, lambda rows: _steering(rows, steering))
    yield "encoding", panels("encoding", _encoding)
    at_controller, at_target = (own[own["place"] == place] for place in ("controller", "target"))
    yield "controls", panels(at_controller, lambda rows: _curves(rows, _CONTROLS, _effect_axis(effects), 2))
    yield "at_target", panels(at_target, lambda rows: _curves(rows, _AT_TARGET, _effect_axis(effects), 2))
    yield "constructions", panels("steering_by_construction", lambda rows: _constructions(rows, results))
    erasure = results.tables["erasure"]
    erased = marks.common_scale([erasure[["effect_low", "effect_high", "control_effect"]], pd.DataFrame([0.5])])
    yield "erasure", panels("erasure", lambda rows: _erasure(rows, erased))
    if several:
        lent = dict.fromkeys(results.transferred["feature"])
        yield "transfer", [_matrix(results, feature) for feature in lent]
        if results.transferred.groupby(["treebank", "feature"])["layer"].nunique().max() > 1:
            steered = results.tables["steering"].query("place == 'controller'")
            yield "transfer_by_layer", panels(steered, lambda rows: _by_source(rows, results, "effect"))
        yield "cosines", panels(results.cosines, lambda rows: _cosines(rows, results))


def _title(text: str) -> alt.Title:
    return alt.Title(text, limit=260)


def _layer_axis(rows: pd.DataFrame) -> alt.X:
    """The panels are narrow, so they have room for only seven numbers."""
    last = int(rows["layer"].max())
    axis = alt.Axis(title="Layer", values=list(range(0, last + 1, max(1, -(-last // 6)))), format="d", grid=False)
    return marks.layer_axis(0, last).axis(axis)


def _effect_axis(scale: alt.Scale) -> alt.Y:
    return alt.Y("value:Q", scale=scale, axis=alt.Axis(title="Effect", tickCount=5))


def _estimates(rows: pd.DataFrame, column: str, colour: str, x: alt.X, y: alt.Y, digits: int) -> list[Any]:
    """The band of a curve, and a dot in each layer. A filled dot is clearly above its controls."""
    tips = [
        f"Layer {row['layer']}: {estimate(row[column], row['low'], row['high'], digits)}" for _, row in rows.iterrows()
    ]
    points = rows[["layer", "low", "high"]].assign(value=rows[column], tip=tips)
    points["fill"] = (rows["verdict"] == Verdict.ABOVE).map({True: colour, False: "white"})
    dots = alt.Chart(points).mark_point(color=colour, size=30, opacity=1, strokeWidth=1.3)
    return [
        marks.band(points[rows["verdict"] != Verdict.NONE], x, colour),
        dots.encode(x=x, y=y, fill=alt.Fill("fill:N", scale=None, legend=None), description="tip:N"),
    ]


def _curves(rows: pd.DataFrame, lines: Lines, y: alt.Y, digits: int) -> Any:
    """The first of the `lines` is the estimate, and the others are its controls."""
    x, (column, colour, _) = _layer_axis(rows), next(iter(lines.values()))
    present = {name: style for name, style in lines.items() if rows[style[0]].notna().any()}
    curves = marks.columns_as_lines(rows, "layer", x, y, present, legend=True)
    return alt.layer(curves, *_estimates(rows, column, colour, x, y, digits))


def _steering(rows: pd.DataFrame, scale: alt.Scale) -> Any:
    controller, target = (rows[rows["place"] == place] for place in ("controller", "target"))
    both = controller.assign(target=controller["layer"].map(target.set_index("layer")["effect"]))
    y = _effect_axis(scale)
    chart = _curves(both, _STEERING, y, 2)
    return (
        alt.layer(*chart.layer, *_estimates(target, "effect", ORANGE, _layer_axis(rows), y, 2))
        if len(target)
        else chart
    )


def _encoding(rows: pd.DataFrame) -> Any:
    title = f"Accuracy on {WORDS.get(rows['word_class'].iloc[0], 'words')} (%)"
    return _curves(rows, _ENCODING, marks.percent("value", title, alt.Y), 1)


def _erasure(rows: pd.DataFrame, scale: alt.Scale) -> Any:
    effects = rows.assign(low=rows["effect_low"], high=rows["effect_high"], control=rows["control_effect"])
    return _curves(effects, _ERASURE, _effect_axis(scale), 2)


def _named_lines(rows: pd.DataFrame, series: str, column: str, colours: Mapping[str, str]) -> Any:
    """A curve of `column` for each name in `series`, with its own shape as well as its colour."""
    tips = [f"{row[series]}, layer {row['layer']}: {fixed(row[column], 2)}" for _, row in rows.iterrows()]
    points = rows[["layer"]].assign(series=rows[series], value=rows[column], tip=tips).dropna()
    shapes = cycle(shape for _, shape in SERIES)
    styles = {name: (colour, next(shapes)) for name, colour in colours.items()}
    styles = {name: style for name, style in styles.items() if name in set(rows[series])}
    # A single curve has no legend, so the axis names it.
    title = [column.capitalize(), *(styles if len(styles) == 1 else ())]
    scale = marks.common_scale([points[["value"]], pd.DataFrame([1.0])])
    x, y = _layer_axis(rows), alt.Y("value:Q", scale=scale, axis=alt.Axis(title=title, tickCount=5, titleLimit=150))
    dots = marks.dots(points, x, y, styles, columns=1).mark_point(filled=True, size=26, opacity=1)
    colour = marks.key({name: colour for name, (colour, _) in styles.items()}, legend=False)
    lines = alt.Chart(points).mark_line(strokeWidth=1.5, aria=False).encode(x=x, y=y, color=colour)
    return alt.layer(lines, dots).resolve_scale(color="independent", shape="independent")


def _constructions(rows: pd.DataFrame, results: FeatureResults) -> Any:
    colours = {"subject-verb": BLUE, "determiner-noun": GREEN, "adjective-noun": PURPLE}
    counts = results.of("pairs", rows.iloc[0])["construction"].value_counts()
    labels = {name: f"{name} (n = {counts.get(name, 0)})" for name in colours}
    rows = rows[rows["place"] == "controller"].assign(label=rows["construction"].map(labels))
    return _named_lines(rows, "label", "effect", {labels[name]: colour for name, colour in colours.items()})


def _by_source(rows: pd.DataFrame, results: FeatureResults, column: str) -> Any:
    colours = dict(zip(results.treebanks, category_colours(len(results.treebanks)), strict=True))
    return _named_lines(rows, "source", column, colours)


def _cosines(rows: pd.DataFrame, results: FeatureResults) -> Any:
    ceiling = rows.groupby("layer", as_index=False)["ceiling"].mean().dropna()
    line = alt.Chart(ceiling).mark_line(color=GREY, strokeDash=_DASHED, strokeWidth=1.3, aria=False)
    return alt.layer(_by_source(rows, results, "cosine"), line.encode(x=_layer_axis(rows), y="ceiling:Q"))


def _effects(results: FeatureResults, width: int) -> Any:
    rows = results.steered
    table = rows[["treebank", "feature", "effect"]].assign(low=rows["effect_low"], high=rows["effect_high"])
    table["control"] = [results.strongest_control(row)[1] for row in rows.itertuples()]
    table["tip"] = [
        f"{results.name(row)}: {estimate(row.effect, row.effect_low, row.effect_high, 2)} on {row.pairs} pairs"
        for row in rows.itertuples()
    ]
    series = [*_by_verdict("effect", rows["used"], "used"), baseline("Strongest control", "control")]
    scale = marks.common_scale([table[["effect", "low", "high", "control"]].fillna(0), pd.DataFrame([1.0])])
    x = alt.X("value:Q", scale=scale, axis=alt.Axis(title="Effect (1 is a full reversal)", tickCount=5))
    return _by_row(results, table, x, series, rows["used"], width)


def _accuracies(results: FeatureResults, width: int) -> Any:
    rows = results.classified
    table = rows[["treebank", "feature", "accuracy", "baseline"]]
    table = table.assign(low=rows["accuracy_low"], high=rows["accuracy_high"])
    table["tip"] = [f"{results.name(row)}: {fixed(row.accuracy)}%" for row in rows.itertuples()]
    series = [*_by_verdict("accuracy", rows["encoded"], "encoded"), baseline("Commonest value", "baseline")]
    return _by_row(results, table, marks.percent("value", "Accuracy (%)"), series, rows["encoded"], width)


def _by_verdict(column: str, verdicts: pd.Series, claim: str) -> list[Series]:
    """Only those that occur, so that the legend is short."""
    is_above, is_untested = verdicts == Verdict.ABOVE, verdicts == Verdict.NONE
    series = [
        Series(claim.capitalize(), column, BLUE, "diamond", only=is_above),
        Series(f"Not clearly {claim}", column, GREY, "circle", only=~is_above & ~is_untested),
        Series("Too few to test", column, ORANGE, "square", only=is_untested),
    ]
    return [kind for kind in series if kind.only is not None and kind.only.any()]


def _by_row(
    results: FeatureResults, table: pd.DataFrame, x: alt.X, series: list[Series], verdicts: pd.Series, width: int
) -> Any:
    table = table.assign(name=[results.name(row) for row in table.itertuples()])
    if len(table) > MOST_ROWS:
        table, series = table.assign(name=table["feature"]), [replace(kind, interval=None) for kind in series]
    names = [name for feature in results.features for name in table.loc[table["feature"] == feature, "name"].unique()]
    y = marks.rows("name", names, longest=width // 2 + 75)
    chart = interval_chart(table, x, y, series, verdicts=verdicts, legend_columns=2 if width < 300 else 4)
    return chart.properties(width=width, height=max(marks.ROW * len(names), 90))


def _matrix(results: FeatureResults, feature: str) -> Any:
    cells = results.matrix(feature)
    tips = [
        f"The direction of {row.source} in {row.treebank}, layer {row.layer}: "
        f"{estimate(row.effect, row.low, row.high, 2)}; a random one has {fixed(row.control, 2)}"
        for row in cells.itertuples()
    ]
    labels = [
        fixed(row.effect, 2) if row.verdict == Verdict.ABOVE else f"({fixed(row.effect, 2)})"
        for row in cells.itertuples()
    ]
    points = cells[["source", "treebank"]].assign(accuracy=100 * cells["effect"].clip(0, 1), tip=tips, label=labels)
    bare: dict[str, Any] = {"ticks": False, "domain": False, "labelLimit": 0, "titlePadding": 14}
    bare |= label_expression(shortened(results.treebanks, 190))
    x = alt.X("treebank:N", sort=results.treebanks, axis=alt.Axis(title="Applied in", labelAngle=-90, **bare))
    y = alt.Y("source:N", sort=results.treebanks, axis=alt.Axis(title="Direction from", **bare))
    base = alt.Chart(points).encode(x=x, y=y)
    ink = alt.when(alt.datum.accuracy > 52).then(alt.value("white")).otherwise(alt.value(INK))
    return alt.layer(
        base.mark_rect(stroke="white").encode(color=marks.accuracy_colour(legend=False), description="tip:N"),
        base.mark_text(aria=False).encode(text="label:N", color=ink),
    ).properties(width=38 * cells["treebank"].nunique(), height=26 * cells["source"].nunique(), title=_title(feature))
