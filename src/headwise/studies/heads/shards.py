"""The pass of the heads study, in shards that may run anywhere and whose counts add up."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from headwise.models.batches import make_batch, plan_batches
from headwise.models.halving import Halving
from headwise.models.memory import release_freed_memory
from headwise.models.model import Model
from headwise.models.pieces import Pieces
from headwise.models.signals import SignalReader
from headwise.runs.reading import reading_of
from headwise.studies.heads.profile import Looks, Profile, empty_sums
from headwise.syntax.arcs import Arcs
from headwise.syntax.predictions import predict_batch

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
        in_shard = batches[start : start + BATCHES_PER_SHARD]
        indices = [index for batch in in_shard for index in batch]
        yield Shard(
            in_shard,
            {index: texts[index] for index in indices},
            {index: pieces[index] for index in indices},
            {index: sample[index] for index in indices if index in sample},
        )


def split(model: Model, arguments: Mapping[str, Any]) -> list[Shard]:
    """The shards that `heads` would count, given these arguments."""
    alignment = model.read_as(reading_of(arguments, [arguments["treebank"]])).align(arguments["treebank"].sentences)
    treebank = arguments["treebank"].without(alignment.refused)
    arcs = Arcs.of(treebank)
    profile = Profile(alignment.pieces, arcs.rank[arcs.starts], shape_of(model), arguments["seed"])
    return list(plan_shards(model, treebank.texts, alignment.pieces, profile.sample))


class Counter:
    def __init__(self, model: Model, advance: Callable[[int], object] = int) -> None:
        """`advance` is told the pieces of each finished batch."""
        self._model, self._reader, self._halving, self._advance = model, SignalReader(model), Halving(), advance

    def count(self, shard: Shard) -> Counts:
        predictions: dict[int, np.ndarray] = {}
        totals, divergence = empty_sums(shape_of(self._model))
        for number, sentences in enumerate(shard.batches, 1):
            for part in self._halving.run(sentences, lambda rows: self._read(shard, rows)):
                predictions |= part.predictions
                totals += part.totals
                divergence += part.divergence
            self._advance(sum(len(shard.pieces[index]) for index in sentences))
            if number % 4 == 0:  # what is released has to be fetched again, so not after every batch
                release_freed_memory()
        return Counts(predictions, totals, divergence)

    def _read(self, shard: Shard, sentences: list[int]) -> Counts:
        batch = make_batch(self._model, shard.pieces, sentences)
        looks = Looks(batch, shard.texts, shard.pieces, shard.sample, shape_of(self._model))
        return Counts(predict_batch(self._reader, batch, looks.add), looks.totals, looks.divergence)
