"""Which of several estimates is the highest, or comes first. Every two are tested, so no choice flatters a test."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from headwise.stats.bootstrap import Estimate
from headwise.stats.verdicts import Verdict


def paired_differences(names: Sequence[Any], scores: Estimate) -> pd.DataFrame:
    """The `second` less the `first`, for every two along the last axis."""
    first, second = np.triu_indices(len(names), 1)
    differences = scores.map(lambda values: values[..., second] - values[..., first]).columns("difference")
    return pd.DataFrame({"first": np.asarray(names)[first], "second": np.asarray(names)[second], **differences})


def unpaired_differences(names: Sequence[Any], value: ArrayLike, low: ArrayLike, high: ArrayLike) -> pd.DataFrame:
    """The same from intervals alone, taken as independent (Zou and Donner 2008)."""
    first, second = np.triu_indices(len(names), 1)
    value, low, high = (np.asarray(numbers, float) for numbers in (value, low, high))
    difference, down, up = value[second] - value[first], value - low, high - value
    bounds = {
        "low": difference - np.hypot(down[second], up[first]),
        "high": difference + np.hypot(up[second], down[first]),
    }
    pairs = {"first": np.asarray(names)[first], "second": np.asarray(names)[second]}
    return pd.DataFrame({**pairs, "difference": difference, **bounds})


def clear_order(differences: pd.DataFrame) -> list[tuple[Any, Any]]:
    """(lower, higher), from differences that have been `judged`."""
    rising, falling = (differences[differences["verdict"] == side] for side in (Verdict.ABOVE, Verdict.BELOW))
    return [
        *zip(rising["first"], rising["second"], strict=True),
        *zip(falling["second"], falling["first"], strict=True),
    ]


def contenders(names: Sequence[Any], differences: pd.DataFrame) -> list[Any]:
    """Those that are clearly below no other. The highest is among them with 95% confidence or more."""
    beaten = {lower for lower, _ in clear_order(differences)}
    return [name for name in names if name not in beaten]
