"""Clark et al.'s two probes. For a dependent i and a candidate governor j:

    attention only        p(j | i) ∝ exp Σₖ wₖ αᵏᵢⱼ + uₖ αᵏⱼᵢ
    attention and words   the same, with wₖ and uₖ linear in the two words' vectors

ROOT's entry in each map is a · (first special token's) + b · (last special token's).

A probe's parameters are one row of a matrix, [w, u, a, b, …], so that many train at once.
"""

from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from headwise.models.runtime.kernels import linear
from headwise.studies.probe.chunks import Chunk
from headwise.studies.probe.features import ENDS

WORD_DROPOUT = 0.5
# A word's vector has hundreds of weights for each map. Kept this short, one step of Adam changes
# their joint effect about as much as it changes a map's own weight.
WORD_VECTOR_LENGTH = 0.05


class AttentionProbe(Protocol):
    def logits(self, parameters: Tensor, chunk: Chunk) -> Tensor:
        """(dependent, ROOT + word, probe)"""

    def gradient(self, parameters: Tensor, chunk: Chunk, random: torch.Generator) -> Tensor:
        """Of the cross-entropy summed over the chunk's words: (probe, parameter)."""


@dataclass(frozen=True)
class AttentionOnly:
    scale: Tensor
    """Multiplies each of the 2 × map features."""

    def logits(self, parameters: Tensor, chunk: Chunk) -> Tensor:
        scores = self._scores(parameters, chunk)
        scores[:, 1] = (scores[:, :ENDS] * parameters[:, -ENDS:].T).sum(1)
        return scores[:, 1:]

    def gradient(self, parameters: Tensor, chunk: Chunk, random: torch.Generator) -> Tensor:
        """By hand and in place, since with thousands of probes autograd's copies cost more than the products."""
        scores, root_weights = self._scores(parameters, chunk), parameters[:, -ENDS:].T
        ends = scores[:, :ENDS].clone()
        scores[:, 0], scores[:, 1] = -torch.inf, (ends * root_weights).sum(1)
        error = scores.softmax(1)
        error[torch.arange(len(error), device=error.device), chunk.governor + 1] -= 1
        root_error = error[:, 1:2].clone()
        error[:, :ENDS] = root_error * root_weights
        weights = linear(chunk.features.flatten(0, 2).T, error.flatten(0, 1).T).T * self.scale
        return torch.cat([weights, (root_error * ends).sum(0).T], dim=1)

    def _scores(self, parameters: Tensor, chunk: Chunk) -> Tensor:
        return linear(chunk.features.flatten(0, 1), parameters[:, :-ENDS] * self.scale)


@dataclass(frozen=True)
class AttentionAndWords:
    """One probe: an attention-only probe's parameters, then a matrix for each word's vector, then ROOT's bias."""

    scale: Tensor
    centre: Tensor
    """The mean word vector."""

    def start_from(self, attention_only: Tensor) -> Tensor:
        extra = attention_only.new_zeros(1, len(self.scale) * (2 * len(self.centre) + 1))
        return torch.cat([attention_only, extra], dim=1)

    def logits(self, parameters: Tensor, chunk: Chunk, random: torch.Generator | None = None) -> Tensor:
        n_maps, size = len(self.scale), len(self.centre)
        shared, root_weights, by_word, for_root = parameters[0].split([n_maps, ENDS, 2 * n_maps * size, n_maps])
        vectors = torch.stack([chunk.split.stored("vectors", s) for s in chunk.sentences]).to(self.centre)
        vectors = WORD_VECTOR_LENGTH * torch.nn.functional.normalize(vectors - self.centre, dim=-1)
        if random is not None:
            kept = torch.rand(vectors.shape, generator=random) >= WORD_DROPOUT
            vectors = vectors * kept.to(vectors) / (1 - WORD_DROPOUT)
        as_dependent, as_governor = (vectors @ by_word.view(size, -1)).chunk(2, dim=-1)
        as_dependent, as_governor = (shared + as_dependent) * self.scale, as_governor * self.scale

        words, ends = chunk.features[:, :, ENDS:], chunk.features[:, :, :ENDS]
        scores = (words * (as_dependent[:, :, None] + as_governor[:, None])).sum(-1)
        root = (root_weights @ ends * (as_dependent + for_root * self.scale)).sum(-1, keepdim=True)
        return torch.cat([root, scores], dim=-1).flatten(0, 1)[..., None]

    def gradient(self, parameters: Tensor, chunk: Chunk, random: torch.Generator) -> Tensor:
        with torch.enable_grad():
            tracked = parameters.detach().requires_grad_()
            logits = self.logits(tracked, chunk, random)[..., 0]
            loss = torch.nn.functional.cross_entropy(logits, chunk.governor, reduction="sum")
            return torch.autograd.grad(loss, tracked)[0]
