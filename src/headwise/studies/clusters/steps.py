"""What is kept of each pair's attention. A step is one cell of a layer's n × n maps, with a value for each head."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from headwise.models.hooks.capture import Attention, watch
from headwise.models.model import Model
from headwise.models.passes.batches import PADDING, Batch
from headwise.models.passes.pairs import align_pairs
from headwise.models.passes.signals import require_finite
from headwise.models.tokenization.pieces import SPECIAL, Alignment, Pieces
from headwise.models.tokenization.reading import Text

KINDS = (
    "to the opening token",
    "to another special token",
    "from a special token",
    "to itself",
    "to the previous piece",
    "to the next piece",
    "within its sentence",
    "to the other sentence",
)
"""A step is of the first kind that fits it. Its kind says where it lies, and nothing of the words."""


def kinds_of_steps(sentence: Tensor) -> Tensor:
    """(…, query, key), from each piece's sentence (…, piece): 0, 1 or SPECIAL."""
    position = torch.arange(sentence.shape[-1], device=sentence.device)
    query, key, offset = sentence[..., :, None], sentence[..., None, :], position - position[:, None]
    fits = [(key == SPECIAL) & (position == 0), key == SPECIAL, query == SPECIAL, offset == 0]
    fits += [(offset == -1) & (query == key), (offset == 1) & (query == key), query == key, query != key]
    return torch.stack(torch.broadcast_tensors(*fits)).byte().argmax(0)


class _OfPairs:
    """Keeps each piece's `sentence`, and as `values` what `reduce` makes of each layer."""

    def align(self, model: Model, texts: Sequence[Text]) -> Alignment:
        model.require_attention()
        return align_pairs(model, texts)

    def reader(self, model: Model) -> Callable[[Batch], list[dict[str, np.ndarray]]]:
        return partial(self._read, model)

    def reducer(self, batch: Batch) -> Callable[[Tensor], Sequence[Tensor]]:
        """From a layer's maps (batch, head, query, key) to a tensor for each pair."""
        raise NotImplementedError

    def _read(self, model: Model, batch: Batch) -> list[dict[str, np.ndarray]]:
        reduce, layers, sums = self.reducer(batch), [], []

        def observe(attention: Attention) -> None:
            maps = attention.weights.float()
            sums.append(maps.sum())
            layers.append(reduce(maps))

        watch(model.network, batch.inputs, observe, layers=model.abilities.layers, projection=False)
        require_finite(torch.stack(sums), model)
        return [
            {"values": torch.stack(of_pair).cpu().numpy(), "sentence": sentence[sentence != PADDING].char().numpy()}
            for of_pair, sentence in zip(zip(*layers, strict=True), batch.word.cpu(), strict=True)
        ]


class Steps(_OfPairs):
    """√α as (layer, step, head), row by row. Most weights are tiny, and the root lets them count beside the rest."""

    name = "attention of pairs"

    def size(self, model: Model, pieces: Pieces) -> int:
        return 2 * model.abilities.layers * model.abilities.heads * len(pieces) ** 2

    def reducer(self, batch: Batch) -> Callable[[Tensor], Sequence[Tensor]]:
        lengths = (batch.word != PADDING).sum(1).tolist()
        return lambda maps: [own[:, :n, :n].flatten(1).T for own, n in zip(maps.sqrt().half(), lengths, strict=True)]


class Statistics(_OfPairs):
    """Each head's share of attention for each kind of step, and its entropy ÷ log n: (layer, head, kind + 1)."""

    name = "attention statistics of pairs"

    def size(self, model: Model, pieces: Pieces) -> int:
        return 4 * model.abilities.layers * model.abilities.heads * (len(KINDS) + 1) + len(pieces)

    def reducer(self, batch: Batch) -> Callable[[Tensor], Sequence[Tensor]]:
        real = batch.word != PADDING
        n = real.sum(1)[:, None, None]
        weight = (real[:, :, None] & real[:, None, :]).flatten(1)[..., None] / n
        by_kind = torch.nn.functional.one_hot(kinds_of_steps(batch.word).flatten(1), len(KINDS)) * weight

        def reduce(maps: Tensor) -> Sequence[Tensor]:
            steps = maps.flatten(2)
            entropy = -(steps * steps.clamp_min(1e-30).log()) @ weight / n.clamp_min(2).log()
            return torch.cat([steps @ by_kind, entropy], dim=-1).unbind()

        return reduce
