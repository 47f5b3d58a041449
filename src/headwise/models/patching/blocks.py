"""Where a layer's input state and its feed-forward block can be reached."""

from contextlib import suppress
from dataclasses import dataclass

from torch import nn

from headwise.models.hooks.hook_points import find_sites
from headwise.models.model import Model
from headwise.models.runtime.networks import blocks_of

# Structure does not tell a feed-forward block from a layer's other parts, so here they go by their usual names. The
# first three are last products, inside modules that also add the layer's input.
_FEED_FORWARD = (
    "mlp.dense_4h_to_h",
    "ffn.down_proj",
    "output.dense",
    "ffn_output",
    "fc2",
    "mlp",
    "feed_forward",
    "ffn",
    "block_sparse_moe",
)
_BESIDE = ("experts", "shared_mlp", "residual_mlp")
"""A layer with one of these has a second feed-forward part."""


@dataclass(frozen=True)
class Blocks:
    layers: list[nn.Module]
    """Empty if the model has no module for each layer. Layers that share their weights are the same module."""
    feed_forward: dict[int, nn.Module]
    """By the layer's number, from 1, where it is known."""

    @classmethod
    def of(cls, model: Model) -> "Blocks":
        names = find_sites(model.network).blocks
        layers = [model.network.get_submodule(name) for name in names] or blocks_of(model.network)
        found = {number: _feed_forward(layer) for number, layer in enumerate(layers, 1)}
        return cls(layers, {number: module for number, module in found.items() if module is not None})


def _feed_forward(layer: nn.Module) -> nn.Module | None:
    for name in () if any(getattr(layer, other, None) is not None for other in _BESIDE) else _FEED_FORWARD:
        with suppress(AttributeError):
            return layer.get_submodule(name)
    return None
