"""Effects by head and by layer, and the heads' connections."""

from collections.abc import Iterator, Mapping
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from headwise.report import marks
from headwise.report.intervals import Series, baseline, interval_chart
from headwise.report.svg import Panel
from headwise.report.theme import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED
from headwise.report.wording import counted, estimate, fixed
from headwise.results.record import Record
from headwise.studies.patch.page.results import MOST_CONNECTIONS, MOST_HEADS, PatchResults

_SHARE = "Effect (1 is all of the behaviour)"
_SETS = {
    "best": "the best {}",
    "attending": "the {} that attend",
    "previous_word": "{} previous-word heads",
    "named": "the {} named",
    "all": "all {}",
}
_MOST_POINTS = 600
_STATES = {"cue": ("at the cue", ORANGE), "between": ("between", GREY), "answer": ("at the answer", BLUE)}
_BLOCKS = {"attention": ("all heads", GREEN), "feed_forward": ("feed-forward block", PURPLE)}


def figures(results: PatchResults) -> Iterator[tuple[str, list[Panel]]]:
    heads = results.heads.assign(tip=[_tip(row) for row in results.heads.itertuples()])
    exact, depth = heads.loc[results.exact.index], results.record.run["model"]["layers"]
    yield "strongest", [_strongest(exact[:MOST_HEADS])]
    yield "estimates", [_estimates(exact[:_MOST_POINTS])]
    if results.ranking == "answer" and "attention" in heads:
        title = f"Attention from the answer's position to the {results.cue} (%)"
        yield (
            "attends_and_used",
            [_attends(heads, "attention", title, f"gives the {results.cue} {{}}% of its attention")],
        )
    if results.attention:
        title = f"Arcs of {results.attention['relation']} that the head finds (%)"
        name = "accurate_and_used" if results.ranking == "answer" and "attention" in heads else "attends_and_used"
        yield name, [_attends(heads, "accuracy", title, "finds {}% of the arcs")]
    yield "connections", [_graph(results.connections[:MOST_CONNECTIONS], exact)] if len(results.connections) else []
    yield "sufficiency", [_sufficiency(results.sets)]
    for name, parts in ("states", _STATES), ("blocks", _BLOCKS):
        rows = results.layers[results.layers["part"].isin(parts)]
        present = {part: style for part, style in parts.items() if part in set(rows["part"])}
        yield name, [_by_layer(rows, present, depth)] if len(rows) else []
    yield "gaps", gaps(results.record)


def gaps(record: Record) -> list[Panel]:
    rows = record.tables["contrasts"][:_MOST_POINTS]
    rows = rows.assign(tip=(rows["context"] + " → " + rows["answer"]).str[:200])
    if feature := record.run["settings"]["feature"]:
        return [_by_value(rows[["measure", "value", "tip"]], feature)]
    rows = rows[["measure", "other_measure", "tip"]]
    return [_against_diagonal(rows, "other_measure", "In the other context (nats)", "measure", "In the context (nats)")]


def _by_value(rows: pd.DataFrame, feature: str) -> Panel:
    rows = rows.assign(name=f"{feature}=" + rows["value"], spread=np.arange(len(rows)) * 0.381966 % 1)
    x = alt.X("measure:Q", axis=alt.Axis(title="Logit difference: the right form minus the wrong one", tickCount=6))
    y = marks.rows("name", sorted(rows["name"].unique()))
    dots = alt.Chart(rows).mark_circle(color=BLUE, size=45, opacity=0.7)
    spread = alt.YOffset("spread:Q", scale=alt.Scale(domain=[-0.4, 1.4]))
    return alt.layer(
        marks.reference(x=0), dots.encode(x=x, y=y, yOffset=spread, description="tip:N"), width=320, height=160
    )


def _tip(row: Any) -> str:
    exact = "not patched" if pd.isna(row.effect) else f"effect {estimate(row.effect, row.low, row.high, 2)}"
    return f"Head {row.name}: {exact}; estimate {fixed(row.estimate, 2)}"


def _strongest(heads: pd.DataFrame) -> Panel:
    x, y = alt.X("value:Q", axis=alt.Axis(title=_SHARE, tickCount=6)), marks.rows("name", list(heads["name"]))
    series = Series("exact", "value"), baseline("estimate", "estimate")
    return interval_chart(heads, x, y, series, reference=0).properties(width=360, height=marks.ROW * len(heads))


def _estimates(heads: pd.DataFrame) -> Panel:
    return _against_diagonal(heads, "estimate", "Estimate", "effect", "Exact effect")


def _against_diagonal(rows: pd.DataFrame, x: str, x_title: str, y: str, y_title: str) -> Panel:
    scale = marks.common_scale([rows[[x, y]]])
    axes = {
        "x": alt.X(f"{x}:Q", scale=scale, axis=alt.Axis(title=x_title, tickCount=5)),
        "y": alt.Y(f"{y}:Q", scale=scale, axis=alt.Axis(title=y_title, tickCount=5)),
    }
    ends = [min(0, rows[[x, y]].min().min()), max(0, rows[[x, y]].max().max())]
    diagonal = alt.Chart(pd.DataFrame({x: ends, y: ends})).mark_line(color=GREY, strokeDash=[4, 3], aria=False)
    dots = alt.Chart(rows).mark_circle(color=BLUE, size=55, opacity=0.75).encode(description="tip:N")
    return alt.layer(diagonal.encode(**axes), dots.encode(**axes), width=300, height=300)


def _attends(heads: pd.DataFrame, column: str, title: str, tip: str) -> Panel:
    """Of thousands of heads, those that stand out on either axis."""
    by_effect, by_accuracy = (
        values.rank(ascending=False, method="first") for values in (heads["value"].abs(), heads[column])
    )
    rank = np.minimum(by_effect, by_accuracy)
    heads = heads.assign(series=np.where(heads["effect"].isna(), "estimate", "exact"), rank=rank)
    heads["tip"] += ["; " + tip.format(fixed(value)) for value in heads[column]]
    x = alt.X(f"{column}:Q", axis=alt.Axis(title=title, tickCount=6))
    y = alt.Y("value:Q", axis=alt.Axis(title=_SHARE, tickCount=6))
    dots = marks.dots(
        heads.nsmallest(_MOST_POINTS, "rank"), x, y, {"exact": (BLUE, "circle"), "estimate": (GREY, "diamond")}
    )
    names = alt.Chart(heads[rank <= 3]).mark_text(dy=-11, aria=False).encode(x=x, y=y, text="name:N")
    return alt.layer(marks.reference(y=0), dots, names, width=400, height=300)


def _graph(links: pd.DataFrame, heads: pd.DataFrame) -> Panel:
    """Layers run from left to right. No three heads are in line, so that no connection runs through a head."""
    nodes = heads[heads["name"].isin([*links["start"], *links["end"]])].sort_values(["layer", "head"])
    nodes = nodes.assign(y=(0.5 + np.arange(len(nodes)) * 0.381966) % 1).set_index("name", drop=False)
    within = nodes.groupby("layer")["y"]
    nodes["y"] = (within.rank() - 1 + 0.15 + 0.7 * within.transform("first")) / within.transform("size")
    edges = links.assign(
        layer=links["from_layer"],
        y=links["start"].map(nodes["y"]),
        to_y=links["end"].map(nodes["y"]),
        size=links["effect"].abs(),
        series=np.where(links["effect"] > 0, "restores", "works against"),
        tip=[f"{r.start} through {r.end}: {estimate(r.effect, r.low, r.high, 3)}" for r in links.itertuples()],
    )
    x = marks.layer_axis(int(nodes["layer"].min()), int(nodes["layer"].max()))
    y = alt.Y("y:Q", scale=alt.Scale(domain=[0, 1]), axis=None)
    colour = marks.key({"restores": BLUE, "works against": RED})
    width = alt.StrokeWidth(
        "size:Q", scale=alt.Scale(range=[0.3, 9], zero=True), legend=alt.Legend(title="Effect", tickCount=3)
    )
    lines = alt.Chart(edges).mark_rule(opacity=0.6)
    base = alt.Chart(nodes.reset_index(drop=True)).encode(x=x, y=y)
    return alt.layer(
        lines.encode(x=x, y=y, x2="to_layer:Q", y2="to_y:Q", color=colour, strokeWidth=width, description="tip:N"),
        base.mark_point(size=1150, fill="white", stroke=INK, strokeWidth=1, opacity=1).encode(description="tip:N"),
        base.mark_text(fontSize=10, aria=False).encode(text="name:N"),
        width=560,
        height=320,
    )


def _sufficiency(sets: pd.DataFrame) -> Panel:
    names = [_SETS[row.choice].format(row.count) for row in sets.itertuples()]
    tips = [
        f"{counted(row.count, 'head')} ({row.heads or 'all'}): {estimate(row.effect, row.low, row.high, 2)}"
        + ("" if pd.isna(row.random) else f"; random {fixed(row.random, 2)}")
        for row in sets.itertuples()
    ]
    sets = sets.assign(name=names, tip=tips)
    x, y = alt.X("value:Q", axis=alt.Axis(title=_SHARE, tickCount=5)), marks.rows("name", names)
    random = Series("random heads", "random", GREY, "diamond", ("random_low", "random_high"), sets["random"].notna())
    chart = interval_chart(sets, x, y, [Series("these heads", "effect"), random], reference=1)
    return chart.properties(width=340, height=1.4 * marks.ROW * len(sets))


def _by_layer(rows: pd.DataFrame, parts: Mapping[str, tuple[str, str]], depth: int) -> Panel:
    rows = rows.assign(series=[parts[part][0] for part in rows["part"]])
    rows["tip"] = [
        f"Layer {r.layer}, {r.series}: {estimate(r.effect, r.low, r.high, 2)} on {counted(r.count, 'contrast')}"
        for r in rows.itertuples()
    ]
    x, y = (
        marks.layer_axis(int(rows["layer"].min()), depth),
        alt.Y("effect:Q", axis=alt.Axis(title=_SHARE, tickCount=5)),
    )
    bands = [marks.band(of_part, x, parts[part][1]) for part, of_part in rows.groupby("part")]
    styles = {
        name: (colour, shape)
        for (name, colour), shape in zip(parts.values(), ("circle", "diamond", "square"), strict=False)
    }
    colour = alt.Color("series:N", scale=alt.Scale(domain=list(styles), range=[colour for _, colour in parts.values()]))
    lines = alt.Chart(rows).mark_line(aria=False).encode(x=x, y=y, color=colour)
    return alt.layer(marks.reference(y=0), *bands, marks.dots(rows, x, y, styles, 3), lines, width=400, height=220)
