"""Which masks and edits are on a network at present. Every result records them."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn

from headwise.models.runtime.turns import held

_ATTRIBUTE = "_headwise_masks"
"""They are kept on the network itself, because a copy of it keeps the hooks that mask."""


@dataclass(frozen=True, eq=False)
class Mask:
    off: Tensor
    """(batch or 1, layer, head)"""
    layer_numbers: Sequence[int]
    means: Mapping[int, Tensor] | None

    def describe(self) -> dict[str, Any]:
        places = self.off.any(0).nonzero().tolist()
        heads = [f"{self.layer_numbers[layer]}-{head + 1}" for layer, head in places]
        if not self.means:
            return {"heads": heads, "replace": "zero"}
        digest = hashlib.sha256()
        for layer, head in places:
            digest.update(self.means[layer][head].float().cpu().numpy().tobytes())
        return {"heads": heads, "replace": "mean", "means": digest.hexdigest()[:16]}


@dataclass(frozen=True, eq=False)
class ActiveEdit:
    """A user's function. Nothing says what it computes, so no two are taken for the same."""

    part: str
    """`heads` or `states`"""
    function: str
    layers: tuple[int, ...]

    def describe(self) -> dict[str, Any]:
        return {"part": self.part, "function": self.function, "layers": list(self.layers)}


@contextmanager
def recorded(network: nn.Module, mask: Mask | ActiveEdit) -> Iterator[None]:
    masks = vars(network).setdefault(_ATTRIBUTE, [])
    masks.append(mask)
    try:
        yield
    finally:
        masks.remove(mask)
        if not masks:
            del vars(network)[_ATTRIBUTE]


def present_masks(network: nn.Module) -> list[dict[str, Any]]:
    """Of a network without its task head, the outermost first. Each has its `heads`, and what will `replace` them."""
    with held(network):  # so that none is another thread's
        described = [mask.describe() for mask in vars(network).get(_ATTRIBUTE, ()) if isinstance(mask, Mask)]
    return [mask for mask in described if mask["heads"]]


def present_edits(network: nn.Module) -> list[ActiveEdit]:
    """The outermost first."""
    with held(network):
        return [edit for edit in vars(network).get(_ATTRIBUTE, ()) if isinstance(edit, ActiveEdit)]


def edited_states(network: nn.Module) -> set[int]:
    """The layers whose states an edit gets."""
    return {layer for edit in present_edits(network) if edit.part == "states" for layer in edit.layers}
