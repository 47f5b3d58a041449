"""Best heads against the baseline, norm against attention, and the knowledge maps."""

from itertools import product
from typing import Any

import altair as alt
import numpy as np

from headwise.report import marks
from headwise.report.head_maps import HeadMaps
from headwise.report.svg import Figure
from headwise.report.theme import BLUE, GREEN, GREY, INK, ORANGE, RED
from headwise.report.wording import between, estimate, signed
from headwise.stats.verdicts import CLEAR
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
        + f" The {row.rule} finds {row.rule_accuracy:.1f}%." * results.has_rule
        + (f" The word-blind model finds {row.blind_accuracy:.1f}%." if results.has_blind else "")
        for row in best.itertuples()
    ]
    series = {
        **({"Untrained model": ("untrained_accuracy", GREY, "cross")} if results.has_untrained else {}),
        **({"Word-blind model": ("blind_accuracy", INK, "triangle-up")} if results.has_blind else {}),
        "Most common offset": ("offset_accuracy", INK, marks.BAR),
        **({"Part-of-speech rule": ("rule_accuracy", GREEN, "square")} if results.has_rule else {}),
        "Held out": ("held_out_accuracy", ORANGE, "diamond"),
        "Best head": ("accuracy", BLUE, "circle"),
    }
    if results.model["causal"]:
        series = {"Decoder's ceiling": ("ceiling", RED, "triangle-left"), **series}
    y = marks.rows("relation", results.relations)
    names = alt.Chart(best).mark_text(align="left", dx=10, color=GREY, aria=False)
    return alt.layer(
        marks.whiskers(best.dropna(subset="low"), y),
        marks.columns_as_dots(best, "Governors found (%)", y, series),
        names.encode(x=alt.datum(100), y=y, text="name:N"),
    ).properties(width=370, height=alt.Step(marks.ROW + 3))


def norm_against_attention(results: HeadsResults, direction: str) -> Any:
    gaps = results.judged("signal_differences", "difference", direction=direction)
    gaps["series"] = np.where(gaps["verdict"].isin(CLEAR), "Clear", "Not clear")
    gaps["tip"] = [
        f"{row.relation}: {signed(row.difference)} points ({between(row.low, row.high)})" for row in gaps.itertuples()
    ]
    reach = max(1, gaps[["low", "high"]].abs().max().max())
    x = alt.X(
        "difference:Q",
        scale=alt.Scale(domain=[-reach, reach]),
        axis=alt.Axis(tickCount=6),
        title="← attention is better · points · norm is better →",
    )
    y = marks.rows("relation", results.relations)
    layers = (marks.reference(x=0), marks.whiskers(gaps, y), marks.dots(gaps, x, y, marks.CLEAR_OR_NOT))
    return alt.layer(*layers).properties(width=370, height=alt.Step(marks.ROW - 2))


def knowledge_maps(results: HeadsResults, signal: str, direction: str) -> Any:
    directions = results.best(signal, direction)[["relation", "direction"]]
    return HeadMaps(results.table("head_scores", signal=signal).merge(directions), "relation", results.relations)
