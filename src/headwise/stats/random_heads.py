"""The control for a set of heads: as many others, from the same layers."""

import numpy as np


def as_many_others(chosen: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """From (layer, head), and random `draws` between 0 and 1 as (draw, layer, head), to each draw's heads.

    None of the `chosen` is drawn unless its layer has too few others.
    """
    return (draws + chosen).argsort(-1).argsort(-1) < chosen.sum(-1, keepdims=True)


def as_many_others_nearby(chosen: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """The same for `chosen` heads as (draw, layer, head). None of them is ever drawn: where a layer has too few others,
    the nearest layers make up the number."""
    drawn = as_many_others(chosen, draws) & ~chosen
    missing, layers = chosen.sum(-1) - drawn.sum(-1), np.arange(chosen.shape[1])
    for draw, layer in np.argwhere(missing):
        distance = np.where(chosen[draw] | drawn[draw], np.inf, np.abs(layers - layer)[:, None] + draws[draw]).ravel()
        nearest = np.argsort(distance)[: missing[draw, layer]]
        drawn[draw].flat[nearest[np.isfinite(distance[nearest])]] = True
    return drawn
