"""The breakdowns of `--by`: their findings and their charts."""

from collections.abc import Iterator

import pandas as pd

from headwise.report.svg import Figure, Panel
from headwise.report.wording import counted, estimate, fixed, signed
from headwise.results.record import Record
from headwise.stats.verdicts import CLEAR, Verdict

MOST_PANELS = 9


def by_field(record: Record) -> dict[str, pd.DataFrame]:
    """With one relation, `all` would repeat it."""
    if (table := record.tables.get("breakdowns")) is None:
        return {}
    several = len(record.tables["best_directions"]["relation"].unique()) > 1
    return dict(list(table[(table["relation"] != "all") | several].groupby("by", sort=False)))


def findings(record: Record) -> Iterator[str]:
    for name, rows in by_field(record).items():
        rows = rows[(rows["relation"] != "all") & (rows["difference_verdict"] != Verdict.NONE)]
        clear = rows[rows["difference_verdict"].isin(CLEAR)]
        if not len(rows):
            yield f"By {name}, the groups have too few sentences to be compared."
            continue
        text = (
            f"By {name}, the best head's accuracy clearly differs between the groups for {clear['relation'].nunique()} "
            f"of {counted(rows['relation'].nunique(), 'relation')}."
        )
        if len(clear):
            top = clear.loc[clear["difference"].abs().idxmax()]
            text += (
                f" The widest gap is for {top['relation']}: {fixed(top['accuracy'])}% in the group “{top['group']}”, "
                f"against {fixed(top['rest_accuracy'])}% on its other arcs; in points, "
                f"{estimate(top['difference'], top['difference_low'], top['difference_high'], form=signed)}."
            )
        yield text


def figures(record: Record) -> Iterator[tuple[str, Figure]]:
    for number, (name, rows) in enumerate(by_field(record).items(), 1):
        parts = list(rows.groupby("relation", sort=False))[:MOST_PANELS]
        yield f"breakdown_{number}", [_panel(name, relation, of_relation) for relation, of_relation in parts]


def _panel(name: str, relation: str, rows: pd.DataFrame) -> Panel:
    import altair as alt

    from headwise.report import marks
    from headwise.report.intervals import Series, baseline, interval_chart

    tips = [
        f"{relation}, {name} {row.group}: {estimate(row.accuracy, row.low, row.high)}% of {counted(row.count, 'arc')}"
        for row in rows.itertuples()
    ]
    rows, y = rows.assign(tip=tips), marks.rows("group", list(rows["group"]), longest=110)
    series = Series("best head", "accuracy"), baseline("offset", "offset_accuracy")
    x = marks.percent("value", "Governors found (%)")
    chart = interval_chart(rows, x, y, series, verdicts=rows["difference_verdict"])
    return chart.properties(width=230, height=alt.Step(marks.ROW), title=relation[:30])
