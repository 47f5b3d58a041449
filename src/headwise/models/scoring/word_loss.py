"""A language model's loss on chosen words, with one set of heads after another switched off."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from headwise.errors import HeadwiseError
from headwise.models.hooks.capture import evaluating
from headwise.models.hooks.hook_points import replaying
from headwise.models.hooks.where import labelled
from headwise.models.passes.batches import Batch
from headwise.models.passes.masking import masked
from headwise.models.passes.signals import require_finite
from headwise.models.runtime.lanes import hooked
from headwise.models.scoring.readout import Readout

_MOST_LOGITS = 2**26
"""How many are made at once, unless a single pass has more."""
_ROWS_UPCAST = 32


def word_losses(
    readout: Readout, batch: Batch, words: np.ndarray, masks: Sequence[Tensor], means: Mapping[int, Tensor] | None
) -> np.ndarray:
    """The loss in nats, summed over each word's pieces: (1 + mask, sentence, word). The first has every head on.

    words: (sentence, word), counted from 0. An encoder sees all their pieces masked at once. A decoder predicts each
    piece from those before it. masks: each (sentence, layer, head), true for the heads to switch off.
    """
    model, network, inputs = readout.task_model.model, readout.task_model.network, batch.inputs
    row, slot, piece = batch.pieces_of(torch.as_tensor(words, device=model.device)).nonzero().T
    gold = batch.ids[row, piece]
    if model.abilities.causal:
        if (piece == 0).any():
            raise ValueError("Nothing comes before a decoder's first piece, so it has no loss.")
        piece = piece - 1
    elif model.tokenizer.mask_token_id is None:
        raise HeadwiseError(f"The tokenizer of {model.name} has no mask token.")
    else:
        inputs["input_ids"] = batch.ids.index_put(
            (row, piece), torch.tensor(model.tokenizer.mask_token_id, device=model.device)
        )
    inputs["input_ids"] = labelled(inputs["input_ids"].clone(), batch.labels, (row, piece))
    lengths = inputs["attention_mask"].sum(1)
    asked = readout.asking(batch.ids.shape, *(values.cpu().numpy() for values in (lengths, row, piece)))

    conditions, chosen = [torch.zeros_like(masks[0]), *masks], list[Tensor]()
    piece_losses, layers = list[Tensor](), list[Any]()
    passes_at_once = _MOST_LOGITS // max(1, len(gold) * model.vocabulary_size)

    def only_chosen(_: Any, args: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        # A large vocabulary costs as much as all the layers, so it gets only the chosen pieces, of many passes at once.
        chosen.append(asked.of(args[0]))
        if len(chosen) < min(passes_at_once, len(conditions) - len(piece_losses)):
            raise _Postponed
        return torch.cat(chosen)[None], *args[1:]

    with evaluating(network), hooked(readout.vocabulary, only_chosen):
        for off in conditions:
            first = min(off.any(0).any(-1).nonzero().flatten().tolist(), default=off.shape[1])
            with masked(model.network, off, means), replaying(model.network, layers, first), suppress(_Postponed):
                with readout.narrowed(asked):
                    logits = network(**inputs, return_dict=True).logits
                # Some heads multiply by the embeddings without calling their module.
                logits = logits[0] if chosen else asked.of(logits)
                piece_losses += [_losses(of_pass, gold) for of_pass in logits.split(len(gold))]
                chosen.clear()
                del logits
    by_piece = torch.stack(piece_losses)
    require_finite(by_piece, model)
    losses = torch.zeros(len(conditions), words.size).index_add_(1, (row * words.shape[1] + slot).cpu(), by_piece.cpu())
    return losses.reshape(-1, *words.shape).double().numpy()


def _losses(logits: Tensor, gold: Tensor) -> Tensor:
    """In float32, a few rows at a time, on the device that made the logits."""
    parts = zip(logits.split(_ROWS_UPCAST), gold.to(logits.device).split(_ROWS_UPCAST), strict=True)
    return torch.cat([cross_entropy(rows.float(), answers, reduction="none") for rows, answers in parts])


class _Postponed(Exception):
    pass
