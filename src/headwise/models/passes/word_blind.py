"""The word-blind control: the same model with one embedding, the mean, for every piece but the special ones.

It still sees positions, and so how many pieces a sentence has. Whatever it achieves owes nothing to the words.
"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedTokenizerBase

from headwise.errors import NotApplicable
from headwise.models.hooks.capture import evaluating
from headwise.models.hooks.self_check import checking
from headwise.models.model import Model
from headwise.models.runtime.lanes import hooked
from headwise.models.tokenization.pieces import Pieces

_PIECES_AT_ONCE = 8192


@contextmanager
def word_blind(model: Model) -> Iterator[None]:
    """Within the block, every pass of the model is word-blind, in every lane.

    The embeddings are replaced as they leave their table, so the weights and a tied output layer stay as they are.
    A study that is given the model within the block has cache entries of its own, since the fingerprint of a model in
    memory covers its output.
    """
    table = model.network.get_input_embeddings()
    special = torch.tensor(_special_ids(model.tokenizer), dtype=torch.long, device=model.device)
    pieces = torch.arange(min(model.vocabulary_size, len(model.tokenizer)), device=model.device)
    ordinary = pieces[~torch.isin(pieces, special)]
    mean = _mean_embedding(table, ordinary)

    def hide_words(_: nn.Module, args: tuple[Tensor, ...], embeddings: Tensor) -> Tensor:
        is_special = torch.isin(args[0].to(embeddings.device), special.to(embeddings.device))
        return torch.where(is_special[..., None], embeddings, mean.to(embeddings))

    with hooked(table, hide_words, after=True):
        _require_blind(model, ordinary)
        yield


def blind_views(model: Model, texts: Sequence[Pieces]) -> list[Hashable]:
    """Equal for texts that the word-blind model cannot tell apart. An edit can tell all apart."""
    if model.is_edited:
        return list(range(len(texts)))
    special = _special_ids(model.tokenizer)
    return [np.where(np.isin(text.ids, special), text.ids.astype(np.int64), -1).tobytes() for text in texts]


def _special_ids(tokenizer: PreTrainedTokenizerBase) -> list[int]:
    """The unknown token stands for a word, so it is hidden too, unless it has another role, as GPT-2's has."""
    roles = ("bos", "eos", "cls", "sep", "pad", "mask")
    with_a_role = {getattr(tokenizer, f"{role}_token_id") for role in roles} - {None}
    return sorted(with_a_role | (set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}))


@torch.no_grad()
def _mean_embedding(table: nn.Module, pieces: Tensor) -> Tensor:
    """Of what the table gives, which some models scale, and not of its weights."""
    sums = [
        table(part[None])[0].float().cpu().numpy().sum(0, dtype="float64") for part in pieces.split(_PIECES_AT_ONCE)
    ]
    return torch.from_numpy(sum(sums) / len(pieces)).float().to(pieces.device)


def _require_blind(model: Model, ordinary: Tensor) -> None:
    """Some models also look a piece up in other tables, and would be a control that sees words."""
    texts = ordinary[None, :4], ordinary[None, -4:]
    with evaluating(model.network), checking():
        first, second = (model.network(input_ids=ids, attention_mask=torch.ones_like(ids))[0] for ids in texts)
    if not torch.allclose(first, second, rtol=1e-3, atol=1e-4):
        raise NotApplicable(
            f"{model.name} cannot be made word-blind, since it reads the pieces in other ways than through its "
            "table of embeddings."
        )
