"""Which layers have heads. A hybrid model has attention in only some, and they keep their true numbers."""

from collections.abc import Mapping, Sequence
from typing import Any


def attention_layers(model: Mapping[str, Any]) -> list[int]:
    """From a model's description. An array's axis of layers has a row for each of these."""
    return list(model["attention_layers"])


def layer_and_head(index: int, layers: Sequence[int], heads: int) -> tuple[int, int]:
    """The name of a head that is counted through those layers from 0."""
    return layers[index // heads], index % heads + 1
