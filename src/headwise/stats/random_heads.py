"""The control for a set of heads: as many others, from the same layers."""

import numpy as np


def as_many_others(chosen: np.ndarray, lots: np.ndarray) -> np.ndarray:
    """From (layer, head) or one for each draw, and lots between 0 and 1 as (draw, layer, head), to each draw's heads.

    None of the `chosen` is drawn unless its layer has too few others.
    """
    return (lots + chosen).argsort(-1).argsort(-1) < chosen.sum(-1, keepdims=True)
