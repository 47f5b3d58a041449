"""Where in the model a task is solved. The last axis is the layer: 0…L, or the `layers` that were probed."""

from collections.abc import Sequence

import numpy as np
from scipy.special import rel_entr

from headwise.stats.bootstrap import ratio


def differential_scores(f1: np.ndarray) -> np.ndarray:
    """Δℓ = F1(P(ℓ)) − F1(P(ℓ−1)) for ℓ = 1…L, where the probe P(ℓ) sees the layers 0…ℓ (Tenney et al. 2019)."""
    return np.diff(f1)


def expected_layer(f1: np.ndarray, layers: Sequence[int] | None = None) -> np.ndarray:
    """Σ ℓ·Δℓ / Σ Δℓ over 1…L (Tenney et al. 2019). Negative Δ count, so on noisy scores it can leave that range.

    Where layers were left out, a gain is shared evenly among the layers since the last one that was probed.
    """
    numbers = np.array(layers or range(f1.shape[-1]))
    layer_of_gain = (numbers[:-1] + 1 + numbers[1:]) / 2  # ℓ itself, where every layer was probed
    whole_gain = f1[..., -1] - f1[..., 0]
    return ratio(differential_scores(f1) @ layer_of_gain, whole_gain)


def center_of_gravity(mix_weights: np.ndarray, layers: Sequence[int] | None = None) -> np.ndarray:
    """Σ ℓ·sℓ over 0…L, where sℓ is the weight of layer ℓ in the probe that mixes all layers (Tenney et al. 2019)."""
    return mix_weights @ np.array(layers or range(mix_weights.shape[-1]))


def divergence_from_uniform(weights: np.ndarray) -> float:
    """K in bits, with negative weights taken as 0. High means concentrated in a few layers."""
    kept = weights.clip(0)
    return float(rel_entr(ratio(kept, kept.sum()), 1 / len(kept)).sum() / np.log(2))


def f1(counts: np.ndarray) -> np.ndarray:
    """In percent, from (…, 3) counts; 0 where nothing is predicted and nothing is gold."""
    return 200 * counts[..., 0] / np.maximum(counts[..., 1] + counts[..., 2], 1)
