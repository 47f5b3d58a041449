"""Fine-tuning a regressor on sentence pairs, and its correlation with the gold scores."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch

from headwise.corpora.similarity.pairs import Pairs
from headwise.models.finetuning.search import TrainingSetup
from headwise.models.finetuning.training import Examples
from headwise.models.loading.model_source import ModelSource
from headwise.models.loading.task_heads import REGRESSION, TaskModel, for_training, last_linear
from headwise.models.model import Model
from headwise.models.passes.pairs import encode_pairs
from headwise.models.runtime.cache import digest
from headwise.models.tokenization.pieces import Pieces
from headwise.runs.copies import text_of
from headwise.stats.correlation import correlations, resampled_correlations
from headwise.stats.items import Items


def encode(model: Model, pairs: Pairs, max_length: int | None) -> list[Pieces]:
    return encode_pairs(model, [(pair.first, pair.second) for pair in pairs.sentences], max_length)


def gold(pairs: Pairs) -> np.ndarray:
    """NaN where a score is missing."""
    return np.array([pair.score for pair in pairs.sentences], dtype=np.float64)


def predict(task_model: TaskModel, pieces: Sequence[Pieces], name: str) -> np.ndarray:
    predicted = np.zeros(len(pieces))
    for batch, (logits,) in task_model.outputs(pieces, f"Scoring {name}"):
        predicted[batch.sentences] = logits[:, 0].numpy()
    return predicted


def training_setup(
    source: ModelSource, model: Model, train: Pairs, dev: Pairs, max_length: int, seed: int
) -> TrainingSetup:
    """Scores are learned in units of their standard deviation, so that one recipe suits 0–5 and 0–100 alike.

    The unit is folded into the output layer at the end: the saved model answers on the data's own scale.
    """
    scores, dev_pieces = gold(train), encode(model, dev, max_length)
    unit = float(scores.std())

    @torch.no_grad()
    def rescale(task_model: TaskModel, factor: float) -> None:
        for parameter in last_linear(task_model.network).parameters():
            parameter.mul_(factor)

    def start() -> TaskModel:
        task_model = for_training(source, REGRESSION, seed)
        if not task_model.new:
            rescale(task_model, 1 / unit)
        elif (bias := last_linear(task_model.network).bias) is not None:
            bias.data.fill_(scores.mean() / unit)
        return task_model

    def score(task_model: TaskModel) -> dict[str, float]:
        return correlations(gold(dev), predict(task_model, dev_pieces, dev.name))

    content = [[(pair.first, pair.second, pair.score) for pair in pairs.sentences] for pairs in (train, dev)]
    return TrainingSetup(
        key=digest(source.fingerprint(), "similarity", content),
        label=f"fine-tuning {source.name} on {train.name}",
        start=start,
        finish=lambda task_model: rescale(task_model, unit),
        examples=Examples(encode(model, train, max_length), {"labels": (scores / unit).astype(np.float32)}),
        score=score,
        metric="spearman",
        seed=seed,
        device=source.device,
    )


def score_tables(
    task_model: TaskModel, splits: dict[str, Pairs], max_length: int, seed: int
) -> dict[str, pd.DataFrame]:
    scores, predictions = [], []
    for split, pairs in splits.items():
        predicted = predict(task_model, encode(task_model.model, pairs, max_length), pairs.name)
        items = Items.of(map(text_of, pairs.sentences))
        for metric, estimate in resampled_correlations(
            gold(pairs), predicted, pd.factorize(items.numbers)[0], seed
        ).items():
            scores.append((split, metric, float(estimate.value), *map(float, estimate.interval)))
        predictions += [
            (split, pair.id, pair.first, pair.second, pair.score, value)
            for pair, value in zip(pairs.sentences, predicted, strict=True)
        ]
    return {
        "scores": pd.DataFrame(scores, columns=["split", "metric", "value", "low", "high"]),
        "predictions": pd.DataFrame(predictions, columns=["split", "pair", "first", "second", "gold", "predicted"]),
    }
