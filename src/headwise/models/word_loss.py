"""A language model's loss on chosen words, with one set of heads after another switched off."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from headwise.errors import HeadwiseError
from headwise.models.batches import Batch
from headwise.models.capture import evaluating
from headwise.models.kernels import FastLinear
from headwise.models.masking import masked, replaying
from headwise.models.signals import require_finite
from headwise.models.task_heads import TaskModel


def word_losses(
    task_model: TaskModel, batch: Batch, words: np.ndarray, masks: Sequence[Tensor], means: Mapping[int, Tensor] | None
) -> np.ndarray:
    """The loss in nats, summed over each word's pieces: (1 + mask, sentence, word). The first has every head on.

    words: (sentence, word), counted from 0. An encoder sees all their pieces masked at once. A decoder predicts each
    piece from those before it. masks: each (sentence, layer, head), true for the heads to switch off.
    """
    model, inputs = task_model.model, batch.inputs
    row, slot, piece = (batch.word[:, None] == torch.as_tensor(words, device=model.device)[..., None]).nonzero().T
    gold = batch.ids[row, piece]
    if model.abilities.causal:
        piece = piece - 1
    elif model.tokenizer.mask_token_id is None:
        raise HeadwiseError(f"The tokenizer of {model.name} has no mask token.")
    else:
        inputs["input_ids"] = batch.ids.index_put(
            (row, piece), torch.tensor(model.tokenizer.mask_token_id, device=model.device)
        )

    conditions, chosen = [torch.zeros_like(masks[0]), *masks], list[Tensor]()

    def only_chosen(_: Any, given: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        # A large vocabulary costs as much as all the layers, so it is applied once, to the chosen pieces of all passes.
        chosen.append(given[0][row, piece])
        if len(chosen) < len(conditions):
            raise _Postponed
        return torch.cat(chosen)[None], *given[1:]

    found, layers = [], list[Any]()
    vocabulary = task_model.network.get_output_embeddings() or torch.nn.Identity()
    with evaluating(task_model.network), vocabulary.register_forward_pre_hook(only_chosen), FastLinear():
        for off in conditions:
            first = min(off.any(0).any(-1).nonzero().flatten().tolist(), default=off.shape[1])
            with masked(model.network, off, means), replaying(model.network, layers, first), suppress(_Postponed):
                logits = task_model.network(**inputs, return_dict=True).logits
                # Some heads multiply by the embeddings without calling their module.
                found.append(logits[0] if chosen else logits[row, piece])
    each = torch.stack(
        [cross_entropy(own.float(), gold, reduction="none") for own in torch.cat(found).split(len(gold))]
    )
    require_finite(each, model)
    losses = torch.zeros(len(conditions), words.size).index_add_(1, (row * words.shape[1] + slot).cpu(), each.cpu())
    return losses.reshape(-1, *words.shape).double().numpy()


class _Postponed(Exception):
    pass
