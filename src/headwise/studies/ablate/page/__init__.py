"""The page of `headwise ablate`."""

import altair as alt
import pandas as pd

from headwise.report import marks
from headwise.report.page import Content
from headwise.report.relations import MOST_SHOWN
from headwise.report.svg import Panel
from headwise.report.theme import BLUE, GREY, ORANGE
from headwise.report.wording import between, counted, fixed, listing, signed
from headwise.results.record import Record
from headwise.stats import ENOUGH_SENTENCES


def findings(record: Record) -> list[str]:
    most, curves = record.run["settings"]["removed"][-1], record.tables["ablation"]
    best, random = (
        curves.query(f"relation == 'all' and removed == {most} and choice == '{c}'").iloc[0] for c in ("best", "random")
    )
    contrasts = record.tables["ablation_contrasts"].set_index(["removed", "relation"])
    overall, each = contrasts.loc[most].loc["all"], contrasts.loc[most].drop("all")
    fewest = record.run["settings"]["removed"][1]
    first = contrasts.loc[fewest].loc["all"]
    verdict = "more than" if overall["low"] > 0 else "less than" if overall["high"] < 0 else "no more clearly than"
    enough = _enough(record)
    heads = f"A relation's {counted(most, 'best head')}"
    opening = (
        f"{heads} matter{'s' * (most == 1)} {verdict} random ones from the same layers."
        if "all" in enough
        else f"{heads} cannot be judged against random ones: too few sentences are scored."
    )
    each = each[each.index.isin(enough)]
    needed, specific = each[each["low"] > 0], each[(each["low"] > 0) & (each["specific_low"] > 0)]
    found = [
        f"{opening} Switched off, they change the loss on its words by {signed(best['loss_change'], 2)} nats, "
        f"from {fixed(best['loss'], 2)}, and random heads by "
        f"{signed(random['loss_change'], 2)}: a difference of {signed(overall['over_random'], 2)} "
        f"({between(overall['low'], overall['high'], 2)}).",
        f"The same heads change the loss on other relations' words by {signed(best['other_loss_change'], 2)}.",
    ]
    if len(each):
        found.insert(
            1,
            f"The difference is clearly above 0 for {len(needed)} of {counted(len(each), 'relation')} with enough arcs"
            + (f": {listing(needed.index, 10)}." if len(needed) else "."),
        )
        found[2] += (
            " The harm beyond random heads is clearly larger on the relation's own words for "
            f"{listing(specific.index, 10) or 'no relation'}."
        )
    if fewest < most:
        found.append(
            f"With only {counted(fewest, 'head')} off, the difference from random heads is "
            f"{signed(first['over_random'], 2)} ({between(first['low'], first['high'], 2)})."
        )
    return found


def _enough(record: Record) -> set[str]:
    """The relations whose intervals can be trusted."""
    arcs = record.tables["arc_losses"]
    sentences = pd.concat([arcs, arcs.assign(relation="all")]).groupby("relation")["key"].nunique()
    return set(sentences.index[sentences >= ENOUGH_SENTENCES])


def content(record: Record) -> Content:
    curves, settings = record.tables["ablation"], record.run["settings"]
    names = settings["relations"][:MOST_SHOWN]
    last = record.tables["ablation_contrasts"].query(f"removed == {settings['removed'][-1]}").set_index("relation")
    shown = curves[curves["relation"].isin(names)]
    domain = [min(0, shown[["low", "other_loss_change"]].min().min()), shown[["high", "other_loss_change"]].max().max()]
    figures = {
        "overall": [_curve(curves, "all", settings["removed"], None, legend=True).properties(width=380, height=240)],
        "curves": [_curve(curves, name, settings["removed"], domain, legend=False) for name in names],
    }
    heads = dict(list(record.tables["ablated_heads"].groupby("relation")))
    return Content(figures, {"last": last.loc[["all", *names]], "heads": heads, "enough": _enough(record)}, {})


def _curve(
    curves: pd.DataFrame, relation: str, removed: list[int], domain: list[float] | None, *, legend: bool
) -> Panel:
    best, random = (curves[(curves["relation"] == relation) & (curves["choice"] == c)] for c in ("best", "random"))
    table = best.assign(random=random["loss_change"].to_numpy())
    table["tip"] = [
        f"{relation}, {counted(row.removed, 'head')} off: {signed(row.loss_change, 2)} "
        f"({between(row.low, row.high, 2)}); "
        f"random heads {signed(row.random, 2)}; other words {signed(row.other_loss_change, 2)}"
        for row in table.itertuples()
    ]
    axis = alt.Axis(title="Heads switched off", values=removed, format="d", grid=False, labelOverlap=True)
    x = alt.X("removed:Q", scale=alt.Scale(type="symlog", domain=[0, removed[-1]], nice=False), axis=axis)
    y = alt.Y("value:Q", title="Change in loss (nats)", scale=alt.Scale(domain=domain) if domain else alt.Undefined)
    series = {
        "best heads, the relation's words": ("loss_change", BLUE, [1, 0]),
        "random heads, the relation's words": ("random", ORANGE, [5, 3]),
        "best heads, other words": ("other_loss_change", GREY, [1, 3]),
    }
    layers = [
        marks.reference(y=0),
        marks.band(random, x, ORANGE),
        marks.band(best, x),
        marks.columns_as_lines(table, "removed", x, y, series, legend=legend),
        alt.Chart(table).mark_circle(color=BLUE, opacity=1).encode(x=x, y="loss_change:Q", description="tip:N"),
    ]
    return alt.layer(*layers, title=f"{relation} ({counted(int(best['count'].iloc[0]), 'arc')})", width=150, height=140)
