"""What the tables of `headwise reorder` say, in sentences."""

from collections.abc import Iterator

import pandas as pd

from headwise.report.wording import counted, estimate, fixed, listing, signed
from headwise.results.record import Record
from headwise.stats import ENOUGH_SENTENCES
from headwise.stats.verdicts import HOW_OFTEN, Verdict, judged

_MOVED = {
    "to_usual": "When a phrase is moved to its usual place",
    "to_unusual": "When a phrase is moved away from its usual place",
    "control": "When another phrase moves and the arc keeps its distance",
}
_PLACES = {"to_usual": "a usual place", "to_unusual": "an unusual place"}
_EFFECTS = {Verdict.ABOVE: "helps", Verdict.BELOW: "harms"}


def judged_scores(record: Record) -> pd.DataFrame:
    """Every change is one family, and every excess over the control another."""
    scores = record.tables["reorder_scores"]
    controls = scores[scores["move"] == "control"].set_index("relation")["sentences"]
    fewer = scores["sentences"].clip(upper=scores["relation"].map(controls).fillna(0))
    return judged(judged(scores, "change", scores["sentences"]), "over_control", fewer, "over_control_")


def findings(record: Record) -> list[str]:
    scores, relations = judged_scores(record), record.tables["reorder_relations"]
    overall = scores[scores["relation"] == "all"].set_index("move", drop=False)
    moved = overall.drop("control", errors="ignore")
    return [
        *(f"{_change(row)} {_baseline(row)}" for _, row in moved.iterrows()),
        _control(overall),
        "A change shows that the head depends on word order, as a head that only counts words does. A small change "
        "does not show that it follows the syntax, since a head that finds few arcs changes little too.",
        *_by_relation(scores[(scores["relation"] != "all") & (scores["move"] != "control")]),
        f"Only {relations['movable'].sum():,} of the {relations['count'].sum():,} arcs of these relations could be "
        "moved, and they need not be like the rest. The new orders occur elsewhere in the treebank, but a reordered "
        "sentence can still be odd or ungrammatical, which may itself mislead a head.",
    ]


def _change(row: pd.Series) -> str:
    subject = f"{_MOVED[row['move']]}, the relation's best head finds"
    levels = f"{fixed(row['before'])}% of {counted(row['count'], 'arc')} before and {fixed(row['after'])}% after"
    if row["verdict"] == Verdict.NONE:
        why = "these are too few sentences" if row["sentences"] < ENOUGH_SENTENCES else "the arcs all behave alike"
        return f"{subject} {levels}. There is no verdict: {why}."
    change = estimate(row["change"], row["low"], row["high"], form=signed)
    sentence = f"{subject} the arc {HOW_OFTEN[row['verdict']]}: {levels}, a change in points of {change}."
    if row["verdict"] == Verdict.UNCLEAR and round(row["low"], 1) * round(row["high"], 1) > 0:
        return f"{sentence} The interval leaves out 0, but the change fails the correction for the number of tests."
    return sentence


def _control(overall: pd.DataFrame) -> str:
    if "control" not in overall.index:
        return "No sentence had another phrase to move, so there is no control for what any reordering would do."
    beyond = [
        f"a move to {_PLACES[row['move']]} {_EFFECTS[row['verdict']]} clearly more"
        for _, row in overall.drop("control").iterrows()
        if row["verdict"] in _EFFECTS and row["verdict"] == row["over_control_verdict"]
    ]
    return _change(overall.loc["control"]) + (f" Against this control, {listing(beyond)}." if beyond else "")


def _baseline(row: pd.Series) -> str:
    return (
        f"A rule that always guesses the relation's most common distance goes from {fixed(row['baseline_before'])}% "
        f"to {fixed(row['baseline_after'])}%."
    )


def _by_relation(scores: pd.DataFrame) -> Iterator[str]:
    clauses = []
    for move, place in _PLACES.items():
        for verdict, verb in _EFFECTS.items():
            if len(rows := scores[(scores["move"] == move) & (scores["verdict"] == verdict)]):
                rows = rows.sort_values("change", key=abs, ascending=False)
                names = (f"{row.relation} ({signed(row.change, 0)} points)" for row in rows.itertuples())
                clauses.append(f"{place} clearly {verb} {listing(names, 8)}")
    if clauses:
        yield f"By relation, {'; '.join(clauses)}."
    elif (scores["verdict"] == Verdict.UNCLEAR).any():
        yield "No single relation shows a clear change."
