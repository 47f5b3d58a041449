"""The four answers for one model on one treebank, in sentences."""

from dataclasses import dataclass
from math import isnan
from typing import Any

from headwise.atlases.ledger import UNREADABLE
from headwise.atlases.page.view import View
from headwise.atlases.questions import MAIN
from headwise.report.wording import counted, estimate, fixed, percent
from headwise.results.index import NOT_APPLICABLE
from headwise.runs.evidence import Measure, Question
from headwise.stats import ENOUGH_SENTENCES
from headwise.stats.verdicts import AGAINST, Verdict

GAPS = {
    NOT_APPLICABLE: "Not measurable",
    "waiting": "Not run yet",
    "failed": "Failed",
    UNREADABLE: "Not read",
}
"""By a run's status."""


@dataclass(frozen=True)
class Answer:
    question: Question
    score: Any
    """The main measure's row of the table `atlas`."""
    word: str
    statements: list[tuple[str, str]]
    """Each with the section of the study's report that backs it."""

    @property
    def text(self) -> str:
        return " ".join([f"{self.word}.", *(text for text, _ in self.statements)])


def of_pair(view: View, model: str, treebank: str) -> list[Answer]:
    return [_answer(question, view.scores[model, treebank]) for question in MAIN.values()]


def splitting(figures: Any) -> str:
    def share(count: int) -> str:
        return f"{100 * count / figures.words:.1f}%" if count else "none"

    return (
        f"The tokenizer cuts a word into {fixed(figures.pieces_per_word, 2)} pieces on average. Words that it splits: "
        f"{share(figures.split_words)}. Words that hold its unknown token: {share(figures.unknown_words)}."
    )


def _answer(question: Question, scores: dict[str, Any]) -> Answer:
    main = scores[question.measures[0].name]
    if isnan(main.value):
        return Answer(question, main, GAPS[main.status], [(main.reason, "findings")])
    scored = [m for m in question.measures if not isnan(scores[m.name].value)]
    statements = [(_statement(measure, scores[measure.name]), measure.section) for measure in scored]
    if main.verdict != Verdict.NONE and not isnan(main.layer):
        statements.append((question.layer.format(int(main.layer)), question.layer_section))
    statements.append((_basis(main), question.measures[0].section))
    return Answer(question, main, question.answers[main.verdict], statements)


def _statement(measure: Measure, score: Any) -> str:
    has_verdict = score.verdict != Verdict.NONE
    value = estimate(score.value, score.low, score.high, form=percent) if has_verdict else percent(score.value)
    said, baseline = measure.statement.format(value), f"{measure.baseline} ({percent(score.baseline)})"
    if not has_verdict:
        return f"{said}, beside {baseline}." if said else f"There is also {baseline}."
    return (
        f"{said}. That is {AGAINST[score.verdict]} {baseline}."
        if said
        else f"It is {AGAINST[score.verdict]} {baseline}."
    )


def _basis(score: Any) -> str:
    said = f"This rests on {counted(int(score.sentences), 'sentence')}"
    if score.verdict != Verdict.NONE:
        return f"{said}."
    is_few = score.sentences < ENOUGH_SENTENCES
    return f"{said}, and a verdict needs {ENOUGH_SENTENCES}." if is_few else f"{said}, too alike for a verdict."
