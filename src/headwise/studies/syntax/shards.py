"""The pass of the heads study, in shards that may run anywhere and whose counts add up."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from headwise.models.batches import make_batch, plan_batches
from headwise.models.halving import Halving
from headwise.models.memory import release_freed_memory
from headwise.models.model import Model
from headwise.models.pieces import Pieces
from headwise.models.signals import SignalReader, to_words
from headwise.studies.syntax.predictions import predict
from headwise.studies.syntax.profile import Looks, empty_sums

BATCHES_PER_SHARD = 12


@dataclass(frozen=True)
class Shard:
    """Whole batches of the corpus's one plan, so that they round alike wherever they run."""

    batches: list[list[int]]
    texts: dict[int, Sequence[str]]
    pieces: dict[int, Pieces]
    sample: dict[int, list[int]]


@dataclass(frozen=True)
class Counts:
    predictions: dict[int, np.ndarray]
    """For each sentence: (word, signal, direction, layer, head)."""
    totals: np.ndarray
    divergence: np.ndarray


def shape_of(model: Model) -> tuple[int, int, int]:
    return len(model.abilities.signals), model.abilities.layers, model.abilities.heads


def plan_shards(
    model: Model,
    texts: Sequence[Sequence[str]],
    pieces: Sequence[Pieces],
    sample: Mapping[int, list[int]],
    budget: int | None = None,
) -> Iterator[Shard]:
    batches = plan_batches(model, pieces, budget)
    for start in range(0, len(batches), BATCHES_PER_SHARD):
        own = batches[start : start + BATCHES_PER_SHARD]
        indices = [index for batch in own for index in batch]
        yield Shard(
            own,
            {index: texts[index] for index in indices},
            {index: pieces[index] for index in indices},
            {index: sample[index] for index in indices if index in sample},
        )


class Counter:
    def __init__(self, model: Model, advance: Callable[[int], object] = int) -> None:
        """`advance` is told the pieces of each finished batch."""
        self._model, self._reader, self._halving, self._advance = model, SignalReader(model), Halving(), advance

    def count(self, shard: Shard) -> Counts:
        predictions: dict[int, np.ndarray] = {}
        totals, divergence = empty_sums(shape_of(self._model))
        for number, sentences in enumerate(shard.batches, 1):
            for part in self._halving.run(sentences, lambda own: self._read(shard, own)):
                predictions |= part.predictions
                totals += part.totals
                divergence += part.divergence
            self._advance(sum(len(shard.pieces[index]) for index in sentences))
            if number % 4 == 0:  # what is released has to be fetched again, so not after every batch
                release_freed_memory()
        return Counts(predictions, totals, divergence)

    def _read(self, shard: Shard, sentences: list[int]) -> Counts:
        batch = make_batch(self._model, shard.pieces, sentences)
        membership, found = batch.membership(), []
        looks = Looks(batch, shard.texts, shard.pieces, shard.sample, shape_of(self._model))

        def observe(layer: int, maps: Tensor) -> None:
            looks.add(layer, maps)
            # (direction, signal, batch, head, word) → (batch, word, signal, direction, head)
            positions = predict(to_words(maps, membership)).permute(2, 4, 1, 0, 3).cpu().numpy()
            found.append(positions.astype(np.min_scalar_type(max(batch.n_words))))

        self._reader.read(batch, observe)
        rows = zip(sentences, np.stack(found, axis=-2), batch.n_words, strict=True)
        return Counts({index: row[:n] for index, row, n in rows}, looks.totals, looks.divergence)
