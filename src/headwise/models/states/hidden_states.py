"""Hidden states, layer by layer, and input embeddings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from headwise.errors import HeadwiseError
from headwise.models.hooks.capture import evaluating, hidden_states
from headwise.models.model import Model
from headwise.models.passes.batches import Batch
from headwise.models.passes.signals import require_finite
from headwise.models.runtime.kernels import FastLinear
from headwise.models.states.kept_states import kept_states
from headwise.models.states.layer_choice import EVERY_LAYER, LayerChoice
from headwise.models.states.store import Store
from headwise.models.tokenization.pieces import Pieces


@dataclass(frozen=True)
class HiddenStates:
    """Keeps `states` (layer, piece, size) and each piece's `word` and `last_word`, without the special ones.

    States are kept as bfloat16, in int16 arrays. float16 could overflow on the few huge values that
    some models carry from layer to layer.
    """

    lexical: bool = False
    """Whether layer 0 is the pieces' embeddings alone, without positions."""
    layers: LayerChoice = EVERY_LAYER

    align = staticmethod(Model.align)

    @property
    def name(self) -> str:
        chosen = "" if self.layers == EVERY_LAYER else f" ({self.layers})"
        return f"hidden states{chosen}{' with a lexical layer 0' if self.lexical else ''}"

    def size(self, model: Model, pieces: Pieces) -> int:
        return 2 * len(self.layers.numbers(model.depth)) * pieces.n_ordinary * model.width

    def reader(self, model: Model) -> Callable[[Batch], list[dict[str, np.ndarray]]]:
        return partial(self._read, model)

    def _states(self, model: Model, batch: Batch) -> Tensor:
        """(layer, batch, piece, size)"""
        kept = kept_states()
        if kept and kept.layers == self.layers and not self.lexical and (states := kept.take(model, batch)) is not None:
            return states
        with evaluating(model.network), FastLinear():
            layers = hidden_states(model.network, batch.inputs)
            if not _has_every_piece(layers, batch):
                raise HeadwiseError(f"{model.name} does not give a hidden state for each piece and layer.")
            if self.lexical:
                layers[0] = _lexical_layer(model, batch.ids)
        return _stacked(layers, self.layers, model)

    def _read(self, model: Model, batch: Batch) -> list[dict[str, np.ndarray]]:
        states, words, last_words = self._states(model, batch).cpu(), batch.word.cpu(), batch.last_word.cpu()
        by_sentence = []
        for row, (word, last_word) in enumerate(zip(words, last_words, strict=True)):
            kept = states[:, row, word >= 0]
            require_finite(kept, model)
            arrays = {"states": kept.view(torch.int16), "word": word[word >= 0], "last_word": last_word[word >= 0]}
            by_sentence.append({name: values.numpy() for name, values in arrays.items()})
        return by_sentence


@dataclass(frozen=True)
class WordStates(HiddenStates):
    """Keeps `states` (layer, word, size), each word's the mean of its pieces'."""

    @property
    def name(self) -> str:
        return f"words' {super().name}"

    def size(self, model: Model, pieces: Pieces) -> int:
        return 2 * len(self.layers.numbers(model.depth)) * pieces.n_words * model.width

    def _read(self, model: Model, batch: Batch) -> list[dict[str, np.ndarray]]:
        by_sentence = []
        for arrays in super()._read(model, batch):
            words = np.arange(arrays["last_word"].max() + 1)[:, None]
            members = torch.from_numpy((arrays["word"] <= words) & (words <= arrays["last_word"])).float()
            means = members / members.sum(1, keepdim=True) @ as_states(arrays["states"]).float()
            by_sentence.append({"states": means.bfloat16().view(torch.int16).numpy()})
        return by_sentence


def pass_that_keeps_states(model: Model, batch: Batch) -> Callable[[], None] | None:
    """A `whole_pass` for the reader of attention, if a later study wants the batch's states."""
    kept = kept_states()
    if kept is None or kept.is_full:
        return None

    def whole_pass() -> None:
        if _has_every_piece(layers := hidden_states(model.network, batch.inputs), batch):
            kept.keep(model, batch, _stacked(layers, kept.layers, model))

    return whole_pass


def _has_every_piece(layers: Sequence[Tensor], batch: Batch) -> bool:
    return len(layers) > 1 and all(layer.shape[:2] == batch.ids.shape for layer in layers)


def _stacked(layers: Sequence[Tensor], choice: LayerChoice, model: Model) -> Tensor:
    if choice != EVERY_LAYER:
        layers = [layers[number] for number in choice.numbers(model.depth)]
    size = max(layer.shape[-1] for layer in layers)
    return torch.stack([torch.nn.functional.pad(x.bfloat16(), (0, size - x.shape[-1])) for x in layers])


def piece_runs(store: Store, sentence: int, spans: ArrayLike) -> np.ndarray:
    """From spans of words (…, 2) to the rows of their stored states. Both count from 0 and exclude their end.

    Pieces are in word order, so a span is a run of them. One that several words share is in the run of each.
    """
    starts, ends = np.moveaxis(np.asarray(spans), -1, 0)
    first_words, last_words = store.get(sentence, "word"), store.get(sentence, "last_word")
    return np.stack([np.searchsorted(last_words, starts), np.searchsorted(first_words, ends)], axis=-1)


def as_states(stored: np.ndarray) -> Tensor:
    return torch.from_numpy(stored).view(torch.bfloat16)


def embeddings(model: Model, ids: Tensor) -> Tensor:
    """The input embedding of each piece: (…, size)."""
    with torch.no_grad():
        return model.network.get_input_embeddings()(ids).detach()


def _lexical_layer(model: Model, ids: Tensor) -> Tensor:
    """The embeddings through the model's own embedding norm, if it has one, so that they keep their scale."""
    block = getattr(model.network, "embeddings", torch.nn.Identity())
    norm = next((module for module in block.modules() if isinstance(module, torch.nn.LayerNorm)), None)
    vectors = embeddings(model, ids)
    return norm(vectors) if norm is not None and norm.normalized_shape == vectors.shape[-1:] else vectors
