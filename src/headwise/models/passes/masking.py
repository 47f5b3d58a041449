"""Switch heads off for a while, by replacing their slices of the input to each layer's output projection."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedModel

from headwise.models.hooks.capture import evaluating
from headwise.models.hooks.hook_points import editing, find_sites
from headwise.models.model import Model
from headwise.models.passes.batch_loop import run_planned
from headwise.models.passes.batches import make_batch, plan_batches
from headwise.models.runtime.active_masks import Mask, present_edits, present_masks, recorded
from headwise.models.runtime.kernels import FastLinear
from headwise.models.runtime.lanes import in_lane
from headwise.models.runtime.networks import core_of, device_of
from headwise.models.tokenization.pieces import Pieces


@contextmanager
def masked(network: PreTrainedModel, off: Tensor, means: Mapping[int, Tensor] | None = None) -> Iterator[None]:
    """`off`: (batch or 1, layer, head). Those heads give 0, or their layer's `means`: (head, head size)."""
    layers = set(off.any(0).any(-1).nonzero().flatten().tolist())
    off = off.to(device_of(network))  # once, and not in every layer

    def edit(layer: int, outputs: Tensor) -> Tensor:
        if layer not in layers:
            return outputs
        return torch.where(
            off[:, None, layer, :, None].to(outputs.device), means[layer].to(outputs) if means else 0, outputs
        )

    sites = find_sites(network)
    # A lane's mask holds for its own batch only.
    record = nullcontext() if in_lane() else recorded(network, Mask(off, sites.layer_numbers, means))
    with editing(network, sites, edit), record:
        yield


def network_of(model: Any) -> PreTrainedModel | None:
    """None unless the model is in memory."""
    if isinstance(model, Model):
        return model.network
    return core_of(model) if hasattr(model, "base_model") else None


def switched_off(model: object) -> list[str]:
    """The names of the heads that are masked right now."""
    masks = present_masks(network) if (network := network_of(model)) is not None else []
    heads = {head for mask in masks for head in mask["heads"]}
    return sorted(heads, key=lambda head: [int(number) for number in head.split("-")])


def edit_notes(model: object) -> list[str]:
    """A sentence for each edit that is in force."""
    edits = present_edits(network) if (network := network_of(model)) is not None else []
    return [
        f"The model was edited with edit_{edit.part}: the function {edit.function} could replace the "
        f"{'states' if edit.part == 'states' else 'outputs of the heads'} in "
        f"{'layer' if len(edit.layers) == 1 else 'layers'} {', '.join(map(str, edit.layers))}."
        for edit in edits
    ]


def mean_outputs(model: Model, pieces: Sequence[Pieces]) -> dict[int, Tensor]:
    """Each head's mean output over the pieces, but for those of the frame."""

    def sums_of(indices: list[int]) -> dict[int, Tensor]:
        batch, sums = make_batch(model, pieces, indices), {}

        def add(layer: int, outputs: Tensor) -> Tensor:
            sums[layer] = outputs.float().where(batch.unframed[..., None, None].to(outputs.device), 0).sum((0, 1))
            return outputs

        with editing(model.network, sites, add), evaluating(model.network), FastLinear():
            model.network(**batch.inputs)
        return sums

    sites = find_sites(model.network)
    parts = [part for batch in run_planned(model, plan_batches(model, pieces), sums_of) for part in batch]
    n_pieces = sum(int(text.unframed.sum()) for text in pieces)
    return {layer: torch.stack([part[layer] for part in parts]).sum(0) / n_pieces for layer in parts[0]}
