"""The two signals, layer by layer: attention α (Clark et al. 2019) and ‖α f(x)‖ (Kobayashi et al. 2020)."""

from collections.abc import Callable

import torch
from torch import Tensor

from headwise.errors import NotFinite
from headwise.models.hooks.capture import Attention, watch
from headwise.models.hooks.norms import gram_matrices, value_norms, weighted_vector_norms
from headwise.models.model import Model
from headwise.models.passes.batches import Batch


class SignalReader:
    """Reads one model's signals, batch after batch. Only one layer's maps exist at a time."""

    def __init__(self, model: Model) -> None:
        model.require_attention()
        self._model = model
        self._grams: dict[int, Tensor] = {}

    def read(
        self, batch: Batch, observe: Callable[[int, Tensor], None], whole_pass: Callable[[], None] | None = None
    ) -> None:
        """Call `observe(layer from 0, maps)` with maps of shape (signal, batch, head, query, key).

        `whole_pass` runs the network on the batch, where more than its maps is wanted of the same pass.
        """
        abilities, sums = self._model.abilities, []

        def observe_maps(attention: Attention) -> None:
            maps = self._maps(attention)
            sums.append(maps[-1].sum())
            observe(attention.layer, maps)

        network, projection = self._model.network, "norm" in abilities.signals
        watch(
            network, batch.inputs, observe_maps, layers=abilities.layers, projection=projection, whole_pass=whole_pass
        )
        require_finite(torch.stack(sums), self._model)  # once, since it waits for the device

    def _maps(self, attention: Attention) -> Tensor:
        weights = attention.weights.float()
        if attention.projection is None:
            return weights[None].clone()
        if attention.layer not in self._grams:
            self._grams[attention.layer] = gram_matrices(attention.projection, weights.shape[1])
        norms = value_norms(attention.values, self._grams[attention.layer])
        # With norms of 1 the formula gives the attention itself, so one product writes both signals.
        return weighted_vector_norms(weights, torch.stack([torch.ones_like(norms), norms]))


def to_words(maps: Tensor, membership: Tensor) -> Tensor:
    """Pieces → words: average a word's rows, sum its columns. Words that share a piece split its column equally.

    maps: (…, batch, head, piece, piece). membership: (batch, word, piece).
    """
    average = membership / membership.sum(-1, keepdim=True).clamp_min(1)
    split = membership / membership.sum(-2, keepdim=True).clamp_min(1)
    columns = maps.flatten(-3, -2) @ split.mT  # one product for all of a sentence's heads
    return average[:, None] @ columns.unflatten(-2, maps.shape[-3:-1])


def require_finite(values: Tensor, model: Model) -> None:
    if not values.sum().isfinite():
        way_out = "Check its weights." if model.network.dtype == torch.float32 else "Use --dtype float32."
        if model.is_edited:
            way_out = "Check what its edit returns."
        raise NotFinite(f"{model.name} gave values that are not finite. {way_out}")
