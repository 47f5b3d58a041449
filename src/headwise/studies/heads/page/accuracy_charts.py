"""Best heads against the baseline, norm against attention, and the knowledge maps."""

from itertools import product
from typing import Any

import altair as alt

from headwise.report import marks
from headwise.report.head_maps import HeadMaps
from headwise.report.intervals import Series, baseline, clear_or_not, interval_chart
from headwise.report.svg import Figure
from headwise.report.theme import GREEN, GREY, INK, ORANGE, RED
from headwise.report.wording import between, estimate, signed
from headwise.studies.heads.page.results import HeadsResults


def figures(results: HeadsResults) -> dict[str, Figure]:
    found: dict[str, Figure] = {}
    for signal, direction in product(results.model["signals"], results.best_directions):
        found[f"best_heads_{signal}_{direction}"] = [best_heads(results, signal, direction)]
        found[f"knowledge_maps_{signal}_{direction}"] = [knowledge_maps(results, signal, direction)]
        if signal == "norm":
            found[f"norm_against_attention_{direction}"] = [norm_against_attention(results, direction)]
    return found


def best_heads(results: HeadsResults, signal: str, direction: str) -> Any:
    best = results.best(signal, direction)
    best["tip"] = [
        f"{row.relation}, {row.count:,} arcs: "
        + (f"head {row.name}, {row.direction}, finds {row.accuracy:.1f}%, " if row.head else "no head finds any, ")
        + f"{estimate(row.held_out_accuracy, row.low, row.high)}% held out. "
        f"Offset {signed(row.offset, 0)} finds {row.offset_accuracy:.1f}%."
        + (f" The {row.rule} finds {row.rule_accuracy:.1f}%." if results.has_rule else "")
        + (f" The word-blind model finds {row.blind_accuracy:.1f}%." if results.has_blind else "")
        for row in best.itertuples()
    ]
    series = [
        Series("Best head", "accuracy", interval=None),
        Series("Held out", "held_out_accuracy", ORANGE, "diamond"),
    ]
    if results.has_rule:
        series.append(baseline("Part-of-speech rule", "rule_accuracy", GREEN, "square"))
    series.append(baseline("Most common offset", "offset_accuracy"))
    if results.has_blind:
        series.append(baseline("Word-blind model", "blind_accuracy", INK, "triangle-up"))
    if results.has_untrained:
        series.append(baseline("Untrained model", "untrained_accuracy", GREY, "cross"))
    if results.model["causal"]:
        series.append(baseline("Decoder's ceiling", "ceiling", RED, "triangle-left"))
    y = marks.rows("relation", results.relations)
    names = alt.Chart(best).mark_text(align="left", dx=10, color=GREY, aria=False)
    return alt.layer(
        interval_chart(best, marks.percent("value", "Governors found (%)"), y, series),
        names.encode(x=alt.datum(100), y=y, text="name:N"),
    ).properties(width=370, height=alt.Step(marks.ROW + 3))


def norm_against_attention(results: HeadsResults, direction: str) -> Any:
    gaps = results.judged("signal_differences", "difference", direction=direction)
    gaps["tip"] = [
        f"{row.relation}: {signed(row.difference)} points ({between(row.low, row.high)})" for row in gaps.itertuples()
    ]
    reach = max(1, gaps[["low", "high"]].abs().max().max())
    x = alt.X(
        "value:Q",
        scale=alt.Scale(domain=[-reach, reach]),
        axis=alt.Axis(tickCount=6),
        title="← attention is better · points · norm is better →",
    )
    y = marks.rows("relation", results.relations)
    chart = interval_chart(gaps, x, y, clear_or_not("difference", gaps["verdict"]), reference=0)
    return chart.properties(width=370, height=alt.Step(marks.ROW - 2))


def knowledge_maps(results: HeadsResults, signal: str, direction: str) -> Any:
    directions = results.best(signal, direction)[["relation", "direction"]]
    return HeadMaps(results.table("head_scores", signal=signal).merge(directions), "relation", results.relations)
