"""What the tables of `headwise questions` say, in sentences."""

from collections.abc import Iterator

import pandas as pd

from headwise.answering.scores import case_sentences
from headwise.report.answers import shares_of
from headwise.report.findings import Finding
from headwise.report.wording import between, counted, fixed, listing, percent, short_name, signed
from headwise.results.record import Record
from headwise.stats.verdicts import CLEAR, Verdict, judged

_MOST_NAMED = 3
_WHERE = "where an attention head misses the syntactic link that is asked about"
_DOES = {Verdict.ABOVE: "answers clearly better", Verdict.BELOW: "answers clearly worse"}


def findings(record: Record) -> list[Finding]:
    return list(_experiment(record) if "group_scores" in record.tables else _scores(record))


def _scores(record: Record) -> Iterator[Finding]:
    answers, scores = record.tables["answers"], record.tables["scores"].set_index("metric")["value"]
    shares = shares_of(answers)
    yield Finding(
        f"The model answers {percent(scores['exact_match'])} of {counted(len(answers), 'question')} exactly right, "
        f"and reaches an F1 of {fixed(scores['f1'])} out of 100 when partly right answers count.",
        "scores",
    )
    yield Finding(f"{percent(shares.no_overlap)} of its answers have no word in common with a right answer.", "scores")
    if record.run["settings"]["may_abstain"] and shares.unanswerable:
        text = (
            f"The model rightly gives no answer to {percent(shares.declined)} of the "
            f"{counted(shares.unanswerable, 'question')} that the passage does not answer."
        )
        if shares.unanswerable < len(answers):
            text += f" On the other questions its F1 is {fixed(shares.answerable_f1)}."
        yield Finding(text, "scores")
    if "relation_scores" in record.tables:
        rows = record.tables["relation_scores"].query("metric == 'f1'").sort_values("value", kind="stable")
        if rows["value"].round(1).nunique() > 1:
            lowest, highest = (
                f"{row['relation']} ({fixed(row['value'])}, on {counted(row['count'], 'question')})"
                for row in (rows.iloc[0], rows.iloc[-1])
            )
            yield Finding(
                f"F1 is lowest for the relation {lowest}, and highest for {highest}, which may be chance.", "scores"
            )


def judged_differences(record: Record) -> pd.DataFrame:
    """Cases less controls. Both metrics, for every relation and for `all`, are one family."""
    differences = record.tables["group_scores"].query("group == 'difference'")
    return judged(differences, "value", differences["relation"].map(case_sentences(record.tables["answers"])))


def leading_metric(differences: pd.DataFrame) -> str:
    """F1, unless only exact matches differ clearly. The correction covers both, so either may give the answer."""
    is_clear = differences.query("relation == 'all'").set_index("metric")["verdict"].isin(CLEAR)
    return "exact_match" if is_clear["exact_match"] and not is_clear["f1"] else "f1"


def asked_cases(record: Record) -> pd.DataFrame:
    return record.tables["cases"].query("question != ''")


def _experiment(record: Record) -> Iterator[Finding]:
    differences = judged_differences(record)
    overall = differences.query("relation == 'all'").set_index("metric")
    f1, exact = overall.loc["f1"], overall.loc["exact_match"]
    metric = leading_metric(differences)
    verdict = overall.at[metric, "verdict"]
    yield Finding(_answer(record, metric, verdict), "scores")
    yield Finding(_size(f1), "scores")
    if metric == "f1" and exact["verdict"] in CLEAR:
        how_often = "rarer" if exact["value"] < 0 else "more frequent"
        yield Finding(f"Exactly right answers are clearly {how_often} where the head is wrong.", "scores")
    if verdict in CLEAR:
        text = "The head's errors need not be the cause, since those links may be harder for any method."
        yield Finding(text, "scores")
    elif verdict == Verdict.UNCLEAR:
        yield Finding("This does not show that the model can do without the head.", "scores")
    yield from _about_the_questions(record)
    yield from _by_relation(differences.query("metric == 'f1' and relation != 'all'"))
    if "case_counts" in record.tables:
        counts = record.tables["case_counts"]
        yield Finding(
            f"The best heads of {short_name(record.run['settings']['heads_of'])} pointed at the grandparent in place "
            f"of the governor for {counted(counts['to_grandparent'].sum(), 'word')}. A template gave a question for "
            f"{counts['with_question'].sum():,} of them, and a control was found for {counts['matched'].sum():,}.",
            "cases",
            minor=True,
        )


def _answer(record: Record, metric: str, verdict: Verdict) -> str:
    if verdict == Verdict.NONE:
        return f"The questions are too few, or too alike, to test whether the model answers worse {_WHERE}."
    overall = record.tables["group_scores"].query("relation == 'all'").set_index(["metric", "group"])["value"]
    there, control = overall[metric, "grandparent"], overall[metric, "control"]
    if metric == "f1":
        scores = f"F1 is {fixed(there)} there, and {fixed(control)}"
    else:
        scores = f"{percent(there)} of its answers are exactly right there, and {percent(control)}"
    return (
        f"The model {_DOES.get(verdict, 'does not answer clearly worse')} {_WHERE}: {scores} where the head is right."
    )


def _size(gap: pd.Series) -> str:
    said = (
        f"Over {counted(gap['count'], 'pair')} of matched questions, F1 is {fixed(abs(gap['value']))} points "
        f"{'lower' if gap['value'] < 0 else 'higher'} where the head is wrong"
    )
    if gap["verdict"] == Verdict.NONE:
        return f"{said}, which may be chance."
    low, high = (-gap["high"], -gap["low"]) if gap["value"] < 0 else (gap["low"], gap["high"])
    said += f" (95% interval {between(low, high)})"
    return said + ("." if gap["verdict"] in CLEAR else ", which could be chance, given the number of tests.")


def _about_the_questions(record: Record) -> Iterator[Finding]:
    """A rule that answers with the word before the one that is asked about does about as well as a trained model."""
    answers = record.tables["answers"]
    if "cases" in record.tables:
        adjacent = percent(100 * (asked_cases(record)["distance"] == 1).mean(), 0)
        neighbours = f"In {adjacent} of the questions the two linked words are neighbours"
        yield Finding(f"{neighbours}, so word order alone can give the answer.", "cases")
        generated = "The questions are template-generated, and some will read badly."
        yield Finding(f"{generated} With --export-sheet you can write your own.", "cases")
    elif n_generated := (answers["source"] == "template").sum():
        yield Finding(
            f"The sheet marks {n_generated:,} of its {len(answers):,} questions as template-generated.", "scores"
        )


def _by_relation(differences: pd.DataFrame) -> Iterator[Finding]:
    if len(differences) < 2 or (differences["verdict"] == Verdict.NONE).all():
        return
    clear = differences[differences["verdict"].isin(CLEAR)][:_MOST_NAMED]
    if clear.empty:
        yield Finding("No single relation shows a clear difference in F1.", "scores", minor=True)
    else:
        names = listing(f"{row.relation} ({signed(row.value)} points)" for row in clear.itertuples())
        yield Finding(
            f"Taken by relation, F1 clearly changes where the head is wrong for {names}.", "scores", minor=True
        )
