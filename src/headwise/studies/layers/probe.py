"""The edge probe of Tenney et al. (2019), as a bank of independent probes that read one batch together.

    h = γ Σₗ softmax(a)ₗ hₗ  →  dropout  →  for each span, a projection and self-attentive pooling
      →  Linear, tanh, LayerNorm, dropout, Linear  →  a sigmoid for each label

Every parameter has the probe as its first axis. The probes start from the same weights and drop the
same units, so that they differ by the layers that they see, and as little as possible by luck.
"""

import torch
from torch import Tensor, nn

from headwise.models.runtime.indexing import add_rows, take_rows
from headwise.studies.layers.batches import SpanBatch, Spans

WIDTH = 256
STATE_DROPOUT = 0.2
HIDDEN_DROPOUT = 0.3


class EdgeProbes(nn.Module):
    sees: Tensor
    layer_scale: Tensor

    def __init__(self, sees: Tensor, layer_scale: Tensor, size: int, n_spans: int, prior: Tensor, seed: int) -> None:
        """
        sees: (probe, layer), True where the probe may mix the layer in.
        layer_scale: (layer), a constant to multiply each layer's states by.
        prior: each label's share of the training targets.
        """
        super().__init__()
        random = torch.Generator().manual_seed(seed)

        def for_every_probe(start: Tensor) -> nn.Parameter:
            return nn.Parameter(start.expand(len(sees), *start.shape).clone())

        def weights(inputs: int, outputs: int, fan_in: int | None = None) -> nn.Parameter:
            return for_every_probe((2 * torch.rand(inputs, outputs, generator=random) - 1) / (fan_in or inputs) ** 0.5)

        self.register_buffer("sees", sees, persistent=False)
        self.register_buffer("layer_scale", layer_scale, persistent=False)
        self.mixing = for_every_probe(torch.zeros(sees.shape[1]))
        self.gamma = for_every_probe(torch.ones(1))
        # The projections have no bias: pooling passes a constant through, and the next layer has its own.
        self.projections = nn.ParameterList(weights(size, WIDTH) for _ in range(n_spans))
        self.pooling = nn.ParameterList(weights(WIDTH, 1) for _ in range(n_spans))
        self.hidden = nn.ParameterList(weights(WIDTH, WIDTH, n_spans * WIDTH) for _ in range(n_spans))
        self.hidden_bias = for_every_probe(torch.zeros(1, WIDTH))
        self.norm_weight = for_every_probe(torch.ones(1, WIDTH))
        self.norm_bias = for_every_probe(torch.zeros(1, WIDTH))
        self.output = weights(WIDTH, len(prior))
        self.output_bias = for_every_probe(prior.logit(eps=1e-6)[None])

    def mix_weights(self) -> Tensor:
        """s: (probe, layer)."""
        return self.mixing.masked_fill(~self.sees, -torch.inf).softmax(-1)

    def forward(self, batch: SpanBatch, dtype: torch.dtype, dropout: torch.Generator | None = None) -> Tensor:
        """Logits: (probe, target, label). `dtype` is that of the large products."""
        states = batch.states.to(dtype)
        # One mask for all layers before mixing is the same as that mask after it.
        kept = _mask(states[0], STATE_DROPOUT, dropout) if dropout else None
        mix = self.gamma * self.mix_weights() * self.layer_scale / (1 - STATE_DROPOUT if dropout else 1)

        hidden = self.hidden_bias.to(dtype)
        for spans, projection, pooling, weights in zip(
            batch.spans, self.projections, self.pooling, self.hidden, strict=True
        ):
            in_spans = _rows(states, spans.pieces)
            if kept is not None:
                in_spans *= kept[spans.pieces]
            mixed = (mix.to(dtype) @ in_spans.flatten(1)).unflatten(1, in_spans.shape[1:])
            pooled = pool(mixed @ projection.to(dtype), pooling.to(dtype), spans)
            # A linear layer on the spans side by side is the sum of one on each.
            hidden = hidden + _rows(pooled @ weights.to(dtype), spans.of_target)

        hidden = nn.functional.layer_norm(hidden.tanh(), (WIDTH,))
        hidden = torch.addcmul(self.norm_bias.to(dtype), hidden, self.norm_weight.to(dtype))
        if dropout:
            hidden = hidden * _mask(hidden[0], HIDDEN_DROPOUT, dropout)
        output = self.output / (1 - HIDDEN_DROPOUT if dropout else 1)
        return (hidden @ output.to(dtype))[:, : len(batch.targets)].float() + self.output_bias


def pool(pieces: Tensor, scorer: Tensor, spans: Spans) -> Tensor:
    """Each span's pieces, averaged by a softmax over their scores: (probe, piece, width) → (probe, span, width)."""
    span, n_spans = spans.member_span, spans.count
    scores = _rows((pieces * scorer.mT).sum(-1).float(), spans.member_piece)
    highest = scores.new_zeros(len(pieces), n_spans)
    highest.scatter_reduce_(1, span.expand_as(scores), scores.detach(), "amax", include_self=False)
    weights = (scores - highest[:, span]).exp()
    weights = weights / _rows(_sums(weights, span, n_spans), span)
    return _sums(_rows(pieces, spans.member_piece) * weights[..., None].to(pieces.dtype), span, n_spans)


def _rows(values: Tensor, index: Tensor) -> Tensor:
    """`values[:, index]`, along a first axis, where torch has its fast kernels."""
    return take_rows(values.flatten(0, 1), _flat(index, *values.shape[:2])).unflatten(0, (len(values), -1))


def _sums(values: Tensor, index: Tensor, n_rows: int) -> Tensor:
    """(probe, member, …) → (probe, row, …)"""
    n_probes = len(values)
    sums = add_rows(values.flatten(0, 1), _flat(index, n_probes, n_rows), n_probes * n_rows)
    return sums.unflatten(0, (n_probes, -1))


def _flat(index: Tensor, n_probes: int, n_rows: int) -> Tensor:
    return (index + n_rows * torch.arange(n_probes, device=index.device)[:, None]).flatten()


def _mask(like: Tensor, rate: float, random: torch.Generator) -> Tensor:
    return (torch.rand(like.shape, generator=random, device=like.device) >= rate).to(like.dtype)
