"""What a model is trained on to find answers."""

import numpy as np

from headwise.answering.answers import Asked, answers_table
from headwise.answering.scores import METRICS
from headwise.models.finetuning.search import TrainingSetup
from headwise.models.finetuning.training import Examples
from headwise.models.loading.model_source import ModelSource
from headwise.models.loading.task_heads import ANSWERING, for_training
from headwise.models.runtime.cache import digest


def training_setup(source: ModelSource, train: Asked, dev: Asked, language: str, seed: int) -> TrainingSetup:
    """Each window is an example. Its target is the first gold answer, or its first piece if it lacks that."""
    targets = []
    for window in train.windows:
        golds = train.questions.sentences[window.question].answers
        targets.append(window.pieces_of(golds[0].start, golds[0].start + len(golds[0].text)) if golds else (0, 0))
    starts, ends = np.array(targets, np.int64).T
    content = [
        [(q.question, q.context, [(a.text, a.start) for a in q.answers]) for q in asked.questions.sentences]
        for asked in (train, dev)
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
        device=source.device,
    )
