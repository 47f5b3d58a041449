"""A model's answers to questions, their scores, and the training that teaches it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from headwise.corpora.questions import Questions
from headwise.corpora.sheets import ANSWER_SEPARATOR
from headwise.models.cache import digest
from headwise.models.finetuning import TrainingSetup
from headwise.models.model import Model
from headwise.models.source import Source
from headwise.models.task_heads import ANSWERING, TaskModel, for_training
from headwise.models.training import Examples
from headwise.models.windows import Window, make_windows
from headwise.studies.questions.metric import score
from headwise.studies.questions.scores import METRICS


@dataclass(frozen=True)
class Asked:
    questions: Questions
    windows: Sequence[Window]
    cut: int

    @classmethod
    def of(cls, model: Model, questions: Questions, max_length: int) -> "Asked":
        return cls(questions, *make_windows(model, [(q.question, q.context) for q in questions.sentences], max_length))

    @property
    def may_abstain(self) -> bool:
        """As in SQuAD 2.0, where some questions have no answer."""
        return not all(question.answers for question in self.questions.sentences)


def answer(task_model: TaskModel, asked: Asked) -> list[str]:
    """The best span of any window. It is withheld if every window prefers its first piece, which means no answer."""
    questions = asked.questions.sentences
    best, none = [(-np.inf, 0, 0)] * len(questions), np.full(len(questions), np.inf)
    pieces = [window.pieces for window in asked.windows]
    for batch, (starts, ends) in task_model.outputs(pieces, f"Answering {asked.questions.name}"):
        for index, start, end in zip(batch.sentences, starts.numpy(), ends.numpy(), strict=True):
            window = asked.windows[index]
            best[window.question] = max(best[window.question], window.best_span(start, end))
            none[window.question] = min(none[window.question], start[0] + end[0])
    withheld = (none > np.array([value for value, _, _ in best])) & asked.may_abstain
    return [
        "" if silent else q.context[start:end].strip()
        for q, (_, start, end), silent in zip(questions, best, withheld, strict=True)
    ]


def answers_table(task_model: TaskModel, asked: Asked, language: str) -> pd.DataFrame:
    rows = []
    for question, predicted in zip(asked.questions.sentences, answer(task_model, asked), strict=True):
        golds = list(dict.fromkeys(gold.text for gold in question.answers))
        texts = question.question, ANSWER_SEPARATOR.join(golds), predicted
        rows.append((question.id, question.relation, *texts, *score(predicted, golds, language), question.context))
    return pd.DataFrame(rows, columns=["id", "relation", "question", "gold", "predicted", *METRICS, "context"])


def training_setup(source: Source, train: Asked, dev: Asked, language: str, seed: int) -> TrainingSetup:
    """Each window is an example. Its target is the first gold answer, or its first piece if it lacks that."""
    targets = []
    for window in train.windows:
        golds = train.questions.sentences[window.question].answers
        targets.append(window.pieces_of(golds[0].start, golds[0].start + len(golds[0].text)) if golds else (0, 0))
    starts, ends = np.array(targets, np.int64).T
    content = [
        [(q.question, q.context, [(a.text, a.start) for a in q.answers]) for q in each.questions.sentences]
        for each in (train, dev)
    ]
    return TrainingSetup(
        key=digest(source.fingerprint(), "questions", language, content),
        label=f"fine-tuning {source.name} on {train.questions.name}",
        start=lambda: for_training(source, ANSWERING, seed),
        finish=lambda _: None,
        examples=Examples(
            [window.pieces for window in train.windows], {"start_positions": starts, "end_positions": ends}
        ),
        score=lambda task_model: answers_table(task_model, dev, language)[list(METRICS)].mean().to_dict(),
        metric="f1",
        seed=seed,
    )
