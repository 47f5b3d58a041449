"""What a run would cost, from a model's configuration and this machine's speed. No weights are loaded."""

import time
from dataclasses import dataclass
from typing import Self

import torch
from transformers import PreTrainedTokenizerBase

from headwise.models.capabilities import small_copy
from headwise.models.checkpoints.adapters import adapter_of
from headwise.models.checkpoints.checkpoint import Checkpoint
from headwise.models.loading import loader
from headwise.models.loading.task_heads import is_masked
from headwise.models.runtime.devices import pick_device
from headwise.models.runtime.kernels import linear

_SHARE_OF_PEAK = 0.6
"""That a model's pass reaches."""


@dataclass(frozen=True)
class Outline:
    tokenizer: PreTrainedTokenizerBase
    depth: int
    width: int
    causal: bool
    piece_work: float
    """Arithmetic operations to take one piece through the layers."""
    output_work: float
    """And to score the whole vocabulary at one place."""

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> Self:
        config, adapter = loader.load_config(checkpoint), adapter_of(checkpoint)
        text = config.get_text_config(encoder=True) if config.is_encoder_decoder else config.get_text_config()
        tokenizer = loader.load_tokenizer(checkpoint)
        depth, width = getattr(text, "num_hidden_layers", 1), getattr(text, "hidden_size", 1)
        embeddings = width * getattr(text, "vocab_size", len(tokenizer))
        weights = small_copy.count_weights(config, adapter.base if adapter else checkpoint) or 0
        # A model that is mostly embeddings, or shares its layers' weights, works more than its weights say.
        in_layers = max(weights - 2 * embeddings, 12 * depth * width**2)
        return cls(tokenizer, depth, width, not is_masked(config), 2 * in_layers, 2 * embeddings)


def operations_per_second(device: str | None) -> float:
    place, times = pick_device(device), []
    inputs, weight = torch.ones(1024, 768, device=place), torch.ones(3072, 768, device=place)
    for _ in range(5):
        start = time.perf_counter()
        linear(inputs, weight)[0, 0].item()
        times.append(time.perf_counter() - start)
    return _SHARE_OF_PEAK * 2 * len(inputs) * weight.numel() / min(times)
