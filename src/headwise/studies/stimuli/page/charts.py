"""Surprisal along the sentence, the effects with each item's share in them, the predictions, and attention."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Final

import altair as alt
import numpy as np
import pandas as pd

from headwise.report import marks
from headwise.report.intervals import Series, baseline, clear_or_not, interval_chart
from headwise.report.named_rows import named_rows
from headwise.report.svg import Figure, Panel, TwoWidths
from headwise.report.theme import BLUE, RAMP, SERIES, category_colours
from headwise.report.wording import counted, estimate, fixed, percent, signed
from headwise.results.record import Record
from headwise.studies.stimuli.conditions import conditions_of, labels_by_suite
from headwise.studies.stimuli.page.attention import strongest_heads, view_name, views_of

MOST_SUITES, MOST_ROWS, MOST_PANELS, MOST_VIEWS = 40, 80, 12, 6
MOST_IN_THE_PICTURE = 12
_MOST_ITEMS, _MOST_HEADS = 400, 8
_GAPS: Final = "break-paths-filter-domains"
_DASHES = ([1, 0], [5, 3], [2, 2], [8, 3, 2, 3])


def figures(record: Record, leading: Mapping[Any, Any] | None, n_items: int) -> Iterator[tuple[str, Figure]]:
    """`leading` is the effect that the answer is about, if it is about one."""
    record = _with_labels(record)
    tables = record.tables
    is_single = tables["design"]["suite"].nunique() == 1
    if len(scores := tables["suite_scores"].sort_values("accuracy", kind="stable")) > 1:
        yield "weakest_suites", _accuracies(scores, MOST_IN_THE_PICTURE)
        if len(scores) > MOST_IN_THE_PICTURE:
            yield "suites", _accuracies(scores, MOST_ROWS)
    if leading:
        yield (
            "leading_region",
            _at_region(_rows_of(tables["region_means"], leading, "suite", "region"), leading["count"]),
        )
        by_item = _rows_of(tables["item_effects"], leading, "suite", "region", "effect", "contrast")
        yield "items", [_items(by_item.drop_duplicates("key"), leading)]
    yield "regions", _regions(record)
    if is_single and leading:
        of_effects = [rows for _, rows in tables["effects"].groupby(["effect", "contrast"], sort=False)][:MOST_PANELS]
        yield (
            "effects",
            [effect_chart(_with_counts(rows, n_items), "Effect on surprisal (bits)") for rows in of_effects],
        )
    panels = []
    for view, rows in views_of(record)[:MOST_VIEWS]:
        subtitle = _items_behind(rows) if is_single else f"{view['suite']}, {_items_behind(rows)}"
        title = alt.Title(view_name(view).replace("f", "F", 1), subtitle=subtitle)
        heads = _top_heads(rows, list(conditions_of(record, view["suite"])))
        panels.append((heads.properties(title=title), _head_map(rows).properties(title=title)))
    yield "attention", [heads for heads, _ in panels]
    yield "attention_maps", [grid for _, grid in panels]


def _with_labels(record: Record) -> Record:
    """With the conditions' labels in place of their names, in the tables that are drawn."""
    labels = labels_by_suite(record)
    drawn = {
        name: table.assign(condition=[labels[row.suite][row.condition] for row in table.itertuples()])
        for name, table in record.tables.items()
        if name in ("design", "region_means", "attention")
    }
    return replace(record, tables={**record.tables, **drawn})


def _rows_of(table: pd.DataFrame, effect: Mapping[Any, Any], *columns: str) -> pd.DataFrame:
    return table[(table[list(columns)] == [effect[column] for column in columns]).all(axis=1)]


def _items_behind(rows: pd.DataFrame) -> str:
    fewest, most = rows["count"].min(), rows["count"].max()
    return counted(most, "item") if fewest == most else f"{fewest:,} to {most:,} items"


def _with_counts(effects: pd.DataFrame, n_items: int) -> pd.DataFrame:
    """Items that are the same up to a region count once there, so an effect can rest on fewer than the design has."""
    names = [
        row.region if row.count == n_items or row.value == 0 else f"{row.region} ({counted(row.count, 'item')})"
        for row in effects.itertuples()
    ]
    return effects.assign(region=names)


def _regions(record: Record) -> Figure:
    means = list(record.tables["region_means"].groupby("suite", sort=False))[:MOST_SUITES]

    def along(suite: Any, rows: pd.DataFrame, width: int, height: int) -> Panel:
        title = alt.Title(suite, subtitle=_items_behind(rows), limit=300)
        return _along(rows, conditions_of(record, suite), width, height).properties(title=title)

    if len(means) > 1:
        return [along(suite, rows, 250, 130) for suite, rows in means]
    ((suite, rows),) = means
    width = int(np.clip(70 * rows["region"].nunique(), 260, 560))
    return TwoWidths([along(suite, rows, width, 250)], [along(suite, rows, 280, 220)])


def _styles(conditions: Sequence[str]) -> dict[str, tuple[str, str]]:
    colours = category_colours(len(conditions))
    return {name: (colours[at], SERIES[at % len(SERIES)][1]) for at, name in enumerate(conditions)}


def _mean_tips(means: pd.DataFrame) -> list[str]:
    return [f"{r.condition}, {r.region}: {estimate(r.surprisal, r.low, r.high, 2)} bits" for r in means.itertuples()]


def _along(means: pd.DataFrame, conditions: Mapping[str, Mapping[str, str]], width: int, height: int) -> Panel:
    """The regions along the sentence, with a line for each condition. Its dashes follow the last of several factors."""
    regions, styles = list(means["region"].unique()), _styles(list(conditions))
    points = means.assign(series=means["condition"], tip=_mean_tips(means)).drop(columns=["suite", "condition"])
    # Only a region without words has exactly 0. A line that fell to there would look like an effect.
    points.loc[points["surprisal"] == 0, "surprisal"] = np.nan
    fits = all(7 * len(name) <= width / len(regions) for name in regions)
    slant = -35 if width / len(regions) >= 26 else -90
    axis = alt.Axis(title=None, labelAngle=0 if fits else slant, labelLimit=100, labelOverlap=slant == -90)
    x = alt.X("region:N", scale=alt.Scale(domain=regions), axis=axis)
    y = alt.Y("surprisal:Q", title="Surprisal (bits)", axis=alt.Axis(tickCount=5))
    # Side by side, so that equal means do not hide each other.
    points["nudge"] = points["series"].map({name: at - (len(styles) - 1) / 2 for at, name in enumerate(styles)})
    offset = alt.XOffset("nudge:Q", scale=alt.Scale(domain=[-1.8 * len(styles), 1.8 * len(styles)]))
    layers = []
    last_levels = [list(levels.values())[-1] if len(levels) > 1 else "" for levels in conditions.values()]
    for (name, (colour, _)), level in zip(styles.items(), last_levels, strict=True):
        own = alt.Chart(points[points["series"] == name].drop(columns="tip"))
        dashes = _DASHES[list(dict.fromkeys(last_levels)).index(level) % len(_DASHES)]
        line = own.mark_line(color=colour, strokeWidth=1.6, strokeDash=dashes, invalid=_GAPS, aria=False).encode(
            x=x, y=y
        )
        layers += [line, own.mark_rule(color=colour, aria=False).encode(x=x, y="low:Q", y2="high:Q")]
    dots = marks.dots(points.dropna(subset="surprisal"), x, y, styles, columns=2).mark_point(
        filled=True, size=height / 5, opacity=1
    )
    return alt.layer(*(layer.encode(xOffset=offset) for layer in (*layers, dots)), width=width, height=height)


def _at_region(means: pd.DataFrame, n_distinct: int) -> Figure:
    """One region, on a scale of its own."""
    table = means.assign(name=means["condition"], tip=_mean_tips(means))[:MOST_ROWS]
    distinct = f", {n_distinct:,} of them distinct" if n_distinct < means["count"].max() else ""
    title = f"Mean surprisal (bits) in {_items_behind(means)}{distinct}"
    x = alt.X(
        "value:Q", title=title, scale=alt.Scale(zero=False, padding=12), axis=alt.Axis(tickCount=5, labelSeparation=8)
    )
    return named_rows(table, x, [Series("model", "surprisal")], row=28)


def effect_chart(rows: pd.DataFrame, axis_title: str | list[str]) -> Panel:
    """One effect at each region."""
    tips = [f"{r.region}: {estimate(r.value, r.low, r.high, 2, signed)} bits" for r in rows.itertuples()]
    names = [f"{r.region} †" if r.confound == "words" else r.region for r in rows.itertuples()]
    table = rows[["value", "low", "high", "verdict"]].assign(name=names, tip=tips)
    x, y = alt.X("value:Q", title=axis_title, axis=alt.Axis(tickCount=5)), marks.rows("name", names)
    chart = interval_chart(table, x, y, clear_or_not("value", table["verdict"]), reference=0, verdicts=table["verdict"])
    return chart.properties(width=230, height=marks.ROW * len(rows), title=_title(rows.iloc[0]))


def _title(effect: Any, place: str = "") -> alt.Title:
    lines = effect["contrast"].replace(") × (", ")\n× (").split("\n")
    return alt.Title(effect["effect"] + place, subtitle=lines, limit=330)


def _items(by_item: pd.DataFrame, effect: Mapping[Any, Any]) -> Panel:
    """Of very many items, evenly spaced ones from the lowest to the highest."""
    ordered = by_item.sort_values("value", kind="stable")
    ordered = ordered.iloc[np.unique(np.linspace(0, len(ordered) - 1, _MOST_ITEMS).round().astype(int))]
    tips = [f"Item {r.item}: {signed(r.value, 2)} bits" for r in ordered.itertuples()]
    title = f"Item ({len(by_item):,} distinct in all)"
    axis = alt.Axis(title=title, labelAngle=0, labelOverlap=True, labelSeparation=4, labelLimit=60, ticks=False)
    x = alt.X("item:N", scale=alt.Scale(domain=list(ordered["item"])), axis=axis)
    y = alt.Y("value:Q", title="Effect (bits)", axis=alt.Axis(tickCount=5))
    dots = alt.Chart(ordered[["item", "value"]].assign(tip=tips)).mark_point(
        filled=True, color=BLUE, opacity=1, size=45
    )
    mean = alt.Chart(pd.DataFrame({"value": [effect["value"]]})).mark_rule(color=BLUE, opacity=0.5, aria=False)
    layers = marks.reference(y=0), mean.encode(y=y), dots.encode(x=x, y=y, description="tip:N")
    return alt.layer(*layers, width=330, height=170, title=_title(effect, f" at “{effect['region']}”"))


def _accuracies(scores: pd.DataFrame, most: int) -> Figure:
    """The average of all suites, and then the first few."""
    mean = scores["accuracy"].mean()
    rows = [{"name": f"average of all {len(scores):,} suites", "accuracy": mean, "tip": f"On average {percent(mean)}"}]
    for row in scores[:most].to_dict("records"):
        tip = f"{row['suite']}: the prediction holds in {estimate(row['accuracy'], row['low'], row['high'])}%"
        rows.append(row | {"name": f"{row['suite']} ({row['count']:,})", "tip": tip})
    x = marks.percent("value", "Items in which the prediction holds (%)")
    return named_rows(pd.DataFrame(rows), x, [Series("model", "accuracy")], reference=mean)


def _top_heads(rows: pd.DataFrame, conditions: Sequence[str]) -> Panel:
    heads = strongest_heads(rows)[:_MOST_HEADS]
    table = rows[["layer", "head", "condition", "attention"]].merge(heads[["layer", "head", "name", "elsewhere"]])
    table[["attention", "elsewhere"]] *= 100
    table["tip"] = [
        f"Head {r.name}, {r.condition}: {percent(r.attention)}; elsewhere {percent(r.elsewhere)}"
        for r in table.itertuples()
    ]
    styles = {name: style for name, style in _styles(conditions).items() if name in set(rows["condition"])}
    series = [Series(name, "attention", *style, None, table["condition"] == name) for name, style in styles.items()]
    series.append(baseline("same distance elsewhere", "elsewhere"))
    x, y = marks.percent("value", "Share of the head's attention (%)"), marks.rows("name", list(heads["name"]))
    chart = interval_chart(table, x, y, series, reference=100 * heads["even"].iloc[0])
    return chart.properties(width=290, height=24 * len(heads))


def _head_map(rows: pd.DataFrame) -> Panel:
    heads = strongest_heads(rows)
    cells = heads[["layer", "head"]].assign(attention=100 * heads["attention"])
    cells["tip"] = [
        f"Head {name}: {fixed(share)}%" for name, share in zip(heads["name"], cells["attention"], strict=True)
    ]
    scale = alt.Scale(domain=np.linspace(0, 100, len(RAMP)).tolist(), range=RAMP, interpolate="rgb")
    colour = alt.Color("attention:Q", scale=scale, legend=alt.Legend(title="Attention (%)", values=[0, 50, 100]))
    return marks.head_grid(cells, 200, colour, tips=len(cells) <= 1100)
