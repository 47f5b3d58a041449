"""The four answers for one model on one treebank, in sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isnan
from typing import Any

from headwise.atlases.ledger import UNREADABLE
from headwise.atlases.page.view import AtlasView
from headwise.atlases.questions import MAIN
from headwise.report.wording import counted, estimate, fixed, listing, percent
from headwise.results.index import NOT_APPLICABLE
from headwise.runs.evidence import DONE, WITHDRAWN, AtlasMeasure, AtlasQuestion
from headwise.stats import ENOUGH_SENTENCES
from headwise.stats.verdicts import AGAINST, Verdict

GAPS = {
    NOT_APPLICABLE: "Not measurable",
    "waiting": "Not run yet",
    "failed": "Failed",
    UNREADABLE: "Not read",
    WITHDRAWN: "Withdrawn",
}
"""By a run's status."""


@dataclass(frozen=True)
class AnswerCard:
    question: AtlasQuestion
    score: Any
    """The main measure's row of the table `atlas`."""
    word: str
    statements: list[tuple[str, str]]
    """Each with the section of the study's report that backs it."""

    @property
    def text(self) -> str:
        return " ".join([f"{self.word}.", *(text for text, _ in self.statements)])


def of_pair(view: AtlasView, model: str, treebank: str) -> list[AnswerCard]:
    return [_answer(question, view.scores[model, treebank]) for question in MAIN.values()]


def splitting(figures: Any) -> str:
    def share(count: int) -> str:
        return f"{100 * count / figures.words:.1f}%" if count else "none"

    return (
        f"The tokenizer cuts a word into {fixed(figures.pieces_per_word, 2)} pieces on average. Words that it splits: "
        f"{share(figures.split_words)}. Words that hold its unknown token: {share(figures.unknown_words)}."
    )


def _answer(question: AtlasQuestion, scores: dict[str, Any]) -> AnswerCard:
    main = scores[question.measures[0].name]
    if main.status != DONE:
        return AnswerCard(question, main, GAPS[main.status], [(main.reason, "findings")])
    statements, said_basis = [], 0
    for measure, *controls in _with_controls(question.measures):
        if (score := scores.get(measure.name)) is None:
            continue
        if score.status != DONE:
            statements.append((score.reason, "findings"))
            continue
        rivals = [(m, scores[m.name]) for m in (measure, *controls) if m.baseline and m.name in scores]
        basis = _basis(score) if score.sentences != said_basis else ""
        text = f"{_value(measure, score)}{basis}. {' '.join(_comparisons(rivals))}"
        statements.append((text.strip(), measure.section))
        said_basis = score.sentences
        statements += [(rival.reason, "findings") for _, rival in rivals if rival.status != DONE]
    if main.answer_verdict == Verdict.ABOVE and not isnan(main.layer):
        statements.append((question.layer.format(int(main.layer)), question.layer_section))
    if main.reason:
        statements.append((main.reason, "findings"))
    return AnswerCard(question, main, main.answer, statements)


def _with_controls(measures: Sequence[AtlasMeasure]) -> list[list[AtlasMeasure]]:
    """Each measure that has a value of its own, with those that set the same value against other baselines."""
    groups: list[list[AtlasMeasure]] = []
    for measure in measures:
        if measure.statement:
            groups.append([])
        groups[-1].append(measure)
    return groups


def _value(measure: AtlasMeasure, score: Any) -> str:
    has_interval = measure.baseline and score.verdict != Verdict.NONE
    value = estimate(score.value, score.low, score.high, form=percent) if has_interval else percent(score.value)
    return measure.statement.format(value)


def _basis(score: Any) -> str:
    said = f", in {counted(int(score.sentences), 'sentence')}"
    return f"{said}; a verdict needs {ENOUGH_SENTENCES}" if score.sentences < ENOUGH_SENTENCES else said


def _comparisons(rivals: Sequence[tuple[AtlasMeasure, Any]]) -> Iterator[str]:
    """One sentence for all the baselines that the value stands in the same relation to."""
    by_relation: dict[str, list[str]] = {}
    for measure, score in rivals:
        if score.status == DONE:
            opening = f"That is {AGAINST[score.verdict]}" if score.verdict in AGAINST else "It compares with"
            if score.verdict == Verdict.ABOVE and score.gain < measure.margin:
                opening = f"That is less than {measure.margin:.0f} points above"
            by_relation.setdefault(opening, []).append(f"{measure.baseline} ({percent(score.baseline)})")
    for number, (opening, baselines) in enumerate(by_relation.items()):
        yield f"{opening.replace('That', 'It') if number else opening} {listing(baselines)}."
