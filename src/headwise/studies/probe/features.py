"""What the probes read: every head's word-level maps from the cache, or a baseline's stand-in for them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from headwise.corpora.treebanks.tree import Tree, Treebank
from headwise.models.loading.model_source import ModelSource
from headwise.models.model import Model
from headwise.models.passes.batches import Batch
from headwise.models.passes.signals import SignalReader, require_finite, to_words
from headwise.models.passes.word_blind import word_blind
from headwise.models.runtime.cache import digest
from headwise.models.states.hidden_states import embeddings
from headwise.models.states.store import Store, open_stores
from headwise.models.tokenization.pieces import Pieces
from headwise.syntax.arcs import Arcs
from headwise.syntax.predictions import predict

ENDS = 2
"""A map's first rows and columns stand for the first and the last special token; the words follow."""

MAX_OFFSET = 20


class WordMaps:
    """Keeps each signal's maps (ENDS + word, ENDS + word, head), the heads' `predictions` and word `vectors`."""

    name = "word-level maps"
    align = staticmethod(Model.align)

    def size(self, model: Model, pieces: Pieces) -> int:
        abilities, n = model.abilities, pieces.n_words
        maps = len(abilities.signals) * abilities.layers * abilities.heads
        return 2 * (maps * ((n + ENDS) ** 2 + 2 * n) + n * model.network.get_input_embeddings().weight.shape[1])

    def reader(self, model: Model) -> Callable[[Batch], list[dict[str, np.ndarray]]]:
        return partial(self._read, model, SignalReader(model))

    def _read(self, model: Model, reader: SignalReader, batch: Batch) -> list[dict[str, np.ndarray]]:
        membership = batch.membership(ends=True)
        maps, predictions = [], []

        def observe(layer: int, piece_maps: Tensor) -> None:
            word_maps = to_words(piece_maps, membership)
            # Predictions come before the rounding to half precision, so they equal those of `heads`.
            predictions.append(predict(word_maps[..., ENDS:, ENDS:]).permute(2, 4, 1, 0, 3).short())
            maps.append(word_maps.half())

        reader.read(batch, observe)
        require_finite(torch.stack([of_layer.max().float() for of_layer in maps]), model)
        all_maps, all_predictions = torch.cat(maps, dim=2).cpu(), torch.stack(predictions, dim=-2).cpu()
        maps.clear()
        words = membership[:, ENDS:]
        vectors = words @ embeddings(model, batch.ids).float() / words.sum(-1, keepdim=True).clamp_min(1)
        by_sentence = []
        for row, (n, of_words) in enumerate(zip(batch.n_words, vectors.half().cpu(), strict=True)):
            by_signal = all_maps[:, row, :, : ENDS + n, : ENDS + n].permute(0, 2, 3, 1).contiguous().numpy()
            rest = {"predictions": all_predictions[row, :n].numpy(), "vectors": of_words[:n].numpy()}
            by_sentence.append(dict(zip(model.abilities.signals, by_signal, strict=True)) | rest)
        return by_sentence


def word_blind_stores(source: ModelSource, corpora: Sequence[tuple[str, Sequence[Tree]]]) -> list[Store]:
    fingerprint = digest(source.fingerprint(), "word-blind")
    blind = replace(source, name=f"{source.name} (word-blind)", fingerprint=lambda: fingerprint)
    with word_blind(source.load()):
        return open_stores([blind], corpora, WordMaps())[0]


@dataclass(frozen=True)
class StoredFeatures:
    """Some or all of a treebank's sentences, with their stored features."""

    arcs: Arcs
    store: Store
    sentences: np.ndarray

    @classmethod
    def of(cls, treebank: Treebank, store: Store) -> "StoredFeatures":
        return cls(Arcs.of(treebank), store, np.arange(len(treebank)))

    def entries(self, sentences: Sequence[int] | np.ndarray) -> np.ndarray:
        """Where these sentences' words are in `arcs`."""
        return np.concatenate([self.arcs.starts[s] + np.arange(self.arcs.lengths[s]) for s in sentences])

    def stored(self, name: str, sentence: int) -> Tensor:
        return torch.from_numpy(self.store.get(sentence, name))


Inputs = Callable[[StoredFeatures, int], Tensor]
"""A split and a sentence's index → its maps, (ENDS + word, ENDS + word, map)."""


def signal_inputs(signal: str) -> Inputs:
    return lambda split, sentence: split.stored(signal, sentence)


def offset_inputs(split: StoredFeatures, sentence: int) -> Tensor:
    """Maps that know only word order: one for each offset up to MAX_OFFSET, and one for ROOT.

    Negative offsets need none, since a probe reads every map in both directions.
    """
    position = torch.arange(ENDS + split.arcs.lengths[sentence])
    kind = (position - position[:, None]).clamp(0, MAX_OFFSET)
    kind[:, :ENDS], kind[:ENDS] = MAX_OFFSET + 1, 0
    return torch.nn.functional.one_hot(kind, MAX_OFFSET + 2)[..., 1:]


def random_inputs(n_maps: int, seed: int) -> Inputs:
    """Uniform noise, the same each time that a sentence is read.

    It is centred: the probe would use a mean as a bias, and answer ROOT for every word.
    """

    def noise(split: StoredFeatures, sentence: int) -> Tensor:
        side = ENDS + split.arcs.lengths[sentence]
        random = np.random.default_rng([seed, len(split.arcs), sentence])
        return torch.from_numpy(random.random((side, side, n_maps), dtype=np.float32)) - 0.5

    return noise
