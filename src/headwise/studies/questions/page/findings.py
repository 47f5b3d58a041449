"""What the tables of `headwise questions` say, in sentences."""

from collections.abc import Iterator

import pandas as pd

from headwise.answering.scores import case_sentences
from headwise.report.training import score_text
from headwise.report.wording import between, counted, fixed, listing, short_name, signed
from headwise.results.record import Record
from headwise.stats.verdicts import CLEAR, Verdict, judged

_OUTCOMES = {
    Verdict.ABOVE: "so it does clearly better where the head errs",
    Verdict.BELOW: "so it does clearly worse where the head errs",
    Verdict.UNCLEAR: "which could be chance, given the number of tests",
    Verdict.NONE: "but the matches are too few or too alike for a verdict",
}


def findings(record: Record) -> list[str]:
    scores, answers = record.tables["scores"], record.tables["answers"]
    if "group_scores" in record.tables:
        return list(_experiment(record))
    sentences = [
        f"On {counted(len(answers), 'question')} the model reaches {score_text(scores, 'all', 'f1')} and "
        f"{score_text(scores, 'all', 'exact_match')}.",
        f"{100 * (answers['f1'] == 0).mean():.1f}% of its answers share no word with a gold one. "
        f"They are compared by MLQA's rules for the language {record.run['settings']['language']!r}.",
    ]
    if record.run["settings"]["may_abstain"]:
        none = answers["gold"] == ""
        sentences.append(
            f"Of {counted(none.sum(), 'question')} with no answer, it declines {answers['f1'][none].mean():.1f}%. "
            f"On the rest its F1 is {fixed(answers['f1'][~none].mean())}."
        )
    if "relation_scores" in record.tables:
        rows = record.tables["relation_scores"].query("metric == 'f1'").sort_values("count", ascending=False)
        sentences.append(
            f"By relation, F1 is {listing(f'{row.value:.1f} for {row.relation}' for row in rows.itertuples())}."
        )
    return sentences


def judged_differences(record: Record) -> pd.DataFrame:
    """Cases less controls. Both metrics, for every relation and for `all`, are one family."""
    differences = record.tables["group_scores"].query("group == 'difference'")
    return judged(differences, "value", differences["relation"].map(case_sentences(record.tables["answers"])))


def _size(row: pd.Series) -> str:
    return f"{signed(row['value'])} ({between(row['low'], row['high'])})"


def _limit(record: Record, verdict: str) -> str:
    """A rule that answers with the word before the one that is asked about does about as well as a trained model."""
    if verdict in CLEAR:
        text = "This does not show that the head's errors are the cause, since those arcs may be harder for any method."
    else:
        text = "This does not show that the model can do without the head."
    if "cases" in record.tables:
        adjacent = 100 * (record.tables["cases"].query("question != ''")["distance"] == 1).mean()
        text += f" In {adjacent:.0f}% of the arcs the two words are neighbours, where word order can give the answer."
    return text


def _experiment(record: Record) -> Iterator[str]:
    f1 = record.tables["group_scores"].query("metric == 'f1' and relation == 'all'").set_index("group")["value"]
    differences = judged_differences(record).set_index(["relation", "metric"])
    gap, exact = (differences.loc["all"].loc[metric] for metric in ("f1", "exact_match"))
    yield (
        f"Asked about arcs where the best head missed the governor and pointed at the governor's own governor (the "
        f"grandparent), the model answers with F1 {f1['grandparent']:.1f}; asked about similar arcs that the head got "
        f"right, with {f1['control']:.1f}. Over {gap['count']:,} such matches the difference is {_size(gap)}, "
        f"{_OUTCOMES[gap['verdict']]}. In exact match it is {_size(exact)}"
        + ("." if exact["verdict"] == Verdict.NONE else f", {_OUTCOMES[exact['verdict']]}.")
        + f" {_limit(record, gap['verdict'])}"
    )
    by_relation = differences.xs("f1", level="metric").drop("all")
    parts = [
        f"{signed(row.value)} for {row.Index} "
        + (
            f"(no verdict on {row.count} matched)"
            if row.verdict == Verdict.NONE
            else f"({between(row.low, row.high)}; {'clearly not 0' if row.verdict in CLEAR else 'could be chance'})"
        )
        for row in by_relation.itertuples()
    ]
    yield f"By relation, the difference in F1 is {listing(parts)}."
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
