"""What the page of `compare` adds for results of `stimuli`."""

from collections.abc import Iterator
from pathlib import Path

from headwise.report.page import Content
from headwise.report.wording import between, counted, shown_of, signed
from headwise.runs.comparison_view import MOST_OF_A_KIND, MOST_PANELS, PAIR, ComparedRuns
from headwise.stats import ENOUGH_ITEMS
from headwise.stats.verdicts import CLEAR, Verdict
from headwise.studies.stimuli.claims import by_interest


def content(compared: ComparedRuns) -> Content:
    from headwise.studies.stimuli.page.charts import effect_chart

    panels, groups = [], []
    if "effect_differences" in compared.tables:
        table = compared.table("effect_differences").rename(columns={"difference": "value"})
        groups = list(table.groupby([*PAIR, "suite", "effect", "contrast"], sort=False))
        groups.sort(key=lambda group: not group[1]["verdict"].isin(CLEAR).any())
        for (first, second, suite, *_), rows in groups[:MOST_PANELS]:
            named = rows.assign(effect=suite + ": " + rows["effect"]) if table["suite"].nunique() > 1 else rows
            panels.append(effect_chart(named, [f"{second} minus", f"{first} (bits)"]))
    left_out = {"effect_differences": shown_of(len(panels), len(groups), "effects", "effect_differences")}
    template = Path(__file__).with_name("comparison.html.j2")
    return Content({"effect_differences": panels}, {"left_out": left_out}, {}, template)


def findings(compared: ComparedRuns) -> Iterator[str]:
    if (table := compared.tables.get("effect_differences")) is None:
        return
    for (first, second), rows in list(table.groupby(PAIR, sort=False))[:MOST_OF_A_KIND]:
        tested = rows[rows["verdict"] != Verdict.NONE]
        clear = by_interest(tested[tested["verdict"].isin(CLEAR)], "difference")
        if not rows["difference"].any():
            yield f"Every effect is exactly the same in {first} and {second}."
        elif tested.empty:
            yield f"The effects of {first} and {second} cannot be tested on fewer than {ENOUGH_ITEMS} different items."
        elif clear.empty:
            yield f"None of {counted(len(tested), 'effect')} differs clearly between {first} and {second}."
        else:
            top = clear.iloc[0]
            place = f"at “{top['region']}”" + (f" in {top['suite']}" if rows["suite"].nunique() > 1 else "")
            yield (
                f"{first} and {second} differ clearly in {len(clear):,} of {counted(len(tested), 'effect')}. For "
                f"example, {top['contrast']} {place} is {signed(top['first_effect'], 2)} bits in the first and "
                f"{signed(top['second_effect'], 2)} in the second, a difference of {signed(top['difference'], 2)} "
                f"(95% interval {between(top['low'], top['high'], 2)})."
            )
