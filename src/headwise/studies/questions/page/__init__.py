"""The page of `headwise questions`."""

from collections.abc import Iterator

import altair as alt
import pandas as pd

from headwise.report import marks
from headwise.report.answers import wrong_answers
from headwise.report.page import Content
from headwise.report.relations import MOST_SHOWN
from headwise.report.svg import Figure, Panel
from headwise.report.theme import BLUE, INK, ORANGE
from headwise.report.training import METRICS, score_text
from headwise.report.wording import between, counted, fixed, listing, short_name, signed
from headwise.results.record import Record
from headwise.stats import ENOUGH_SENTENCES

_FEW = 10
"""Matches under which a relation's interval is not spoken of."""


def findings(record: Record) -> list[str]:
    scores, answers = record.tables["scores"], record.tables["answers"]
    if "group_scores" in record.tables:
        return list(_experiment(record))
    found = [
        f"On {counted(len(answers), 'question')} the model reaches {score_text(scores, 'all', 'f1')} and "
        f"{score_text(scores, 'all', 'exact_match')}.",
        f"{100 * (answers['f1'] == 0).mean():.1f}% of its answers share no word with a gold one. "
        f"They are compared by MLQA's rules for the language {record.run['settings']['language']!r}.",
    ]
    if record.run["settings"]["may_abstain"]:
        none = answers["gold"] == ""
        found.append(
            f"Of {counted(none.sum(), 'question')} with no answer, it declines {answers['f1'][none].mean():.1f}%. "
            f"On the rest its F1 is {fixed(answers['f1'][~none].mean())}."
        )
    if "relation_scores" in record.tables:
        rows = record.tables["relation_scores"].query("metric == 'f1'").sort_values("count", ascending=False)
        found.append(
            f"By relation, F1 is {listing(f'{row.value:.1f} for {row.relation}' for row in rows.itertuples())}."
        )
    return found


def _verdict(gap: pd.Series) -> str:
    if gap["count"] < ENOUGH_SENTENCES:
        return "but so few allow no verdict"
    if not (gap["high"] < 0 or gap["low"] > 0):
        return "which could be chance"
    if 0 in (round(gap["low"], 1), round(gap["high"], 1)):  # the interval as it is printed
        return "which is at the edge of what chance could give"
    return f"so it does {'worse' if gap['high'] < 0 else 'better'} where the head errs"


def _experiment(record: Record) -> Iterator[str]:
    f1 = record.tables["group_scores"].query("metric == 'f1'").set_index(["group", "relation"])
    gap = f1.loc["difference"].loc["all"]
    yield (
        f"Where the best head pointed at the grandparent, the model answers with F1 "
        f"{f1.loc[('grandparent', 'all'), 'value']:.1f}; "
        f"where it was right, with {f1.loc[('control', 'all'), 'value']:.1f}. "
        f"Over {gap['count']:,} matches the difference is "
        f"{signed(gap['value'])} ({between(gap['low'], gap['high'])}), {_verdict(gap)}."
    )
    parts = [
        f"{signed(row.value)} for {row.Index} "
        + (f"({between(row.low, row.high)}; n = {row.count})" if row.count >= _FEW else f"(only {row.count} matched)")
        for row in f1.loc["difference"].drop("all").itertuples()
    ]
    yield f"By relation, the difference is {listing(parts)}."
    if "case_counts" in record.tables:
        counts, asked = record.tables["case_counts"], record.tables["cases"].query("question != ''")
        case, control = (
            asked[asked["group"] == group][["distance", "length"]].mean() for group in ("grandparent", "control")
        )
        yield (
            f"The best heads of {short_name(record.run['settings']['heads_of'])} sent "
            f"{counted(counts['to_grandparent'].sum(), 'arc')} "
            f"to the grandparent; {counts['with_question'].sum():,} were given a question "
            f"and {counts['matched'].sum():,} of those found a control. "
            f"Their mean distance is {case['distance']:.1f} words against {control['distance']:.1f}, in sentences of "
            f"{case['length']:.0f} against {control['length']:.0f}."
        )
    generated = (record.tables["answers"]["source"] == "template").sum()
    if "cases" in record.tables:
        yield "The questions are template-generated, and some will read badly. --export-sheet lets you write your own."
    elif generated:
        yield f"The sheet marks {generated:,} of its {len(record.tables['answers']):,} questions as template-generated."


def content(record: Record) -> Content:
    tables = record.tables
    figures: dict[str, Figure] = {}
    if "group_scores" in tables:
        figures["groups"] = [
            _dots(own, metric, grouped=True)
            for metric, own in tables["group_scores"].query("group != 'difference'").groupby("metric")
        ][::-1]
        figures["differences"] = [
            _difference(own, metric)
            for metric, own in tables["group_scores"].query("group == 'difference'").groupby("metric")
        ][::-1]
    else:
        overall = tables["scores"].assign(relation="all", count=len(tables["answers"]))
        rows = pd.concat([overall, *([tables["relation_scores"]] if "relation_scores" in tables else [])])
        figures["scores"] = [
            _dots(own.nlargest(MOST_SHOWN, "count"), metric, grouped=False) for metric, own in rows.groupby("metric")
        ][::-1]
    return Content(figures, {}, wrong_answers(tables["answers"], tables["contexts"]))


def _labelled(rows: pd.DataFrame) -> tuple[pd.DataFrame, alt.Y]:
    rows = rows.assign(row=[f"{row.relation} ({row.count:,})" for row in rows.itertuples()])
    rows["tip"] = [f"{row.relation}: {fixed(row.value)} ({between(row.low, row.high)})" for row in rows.itertuples()]
    return rows, marks.rows("row", rows["row"].unique().tolist())


def _dots(rows: pd.DataFrame, metric: str, *, grouped: bool) -> Panel:
    rows, y = _labelled(rows.assign(series=rows["group"] if grouped else "all"))
    styles = {"grandparent": (ORANGE, "diamond"), "control": (BLUE, "circle")} if grouped else {"all": (BLUE, "circle")}
    lines = [marks.whiskers(rows[rows["series"] == name], y, colour) for name, (colour, _) in styles.items()]
    dots = marks.dots(rows, marks.percent("value", METRICS[metric]), y, styles)
    offset = alt.YOffset("series:N", scale=alt.Scale(domain=list(styles), paddingOuter=0.6))
    return alt.layer(*lines, dots, width=300, height=2 * marks.ROW * rows["row"].nunique()).encode(yOffset=offset)


def _difference(rows: pd.DataFrame, metric: str) -> Panel:
    rows, y = _labelled(rows.assign(series="difference"))
    dots = marks.dots(
        rows, alt.X("value:Q", title=f"{METRICS[metric]}: grandparent − control"), y, {"difference": (INK, "circle")}
    )
    return alt.layer(
        marks.reference(x=0), marks.whiskers(rows, y, INK), dots, width=300, height=1.5 * marks.ROW * len(rows)
    )
