"""The verdicts: a gain over each control must be clear, and as large as a margin."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from headwise.stats.bootstrap import Estimate
from headwise.stats.margins import against_all, by_margin
from headwise.stats.verdicts import Verdict, verdicts

MARGIN = 0.05
"""Of an effect: a twentieth of a full reversal."""
SHARE_OF_ERRORS = 0.1
"""A classifier must avoid at least this share of the errors that the majority value makes."""


class Claim(NamedTuple):
    gains: Mapping[str, Estimate]
    """Over each control, by its name."""
    units: int
    """Sentences or lemmas."""
    margin: float = MARGIN


def overall(claims: Sequence[Claim], digits: int = 2) -> list[str]:
    """Each claim's verdict against all of its controls. The claims are one family, which has every layer in it. So a
    verdict holds for whichever layer is then chosen."""
    found: list[list[str]] = [[] for _ in claims]
    for control in dict.fromkeys(name for claim in claims for name in claim.gains):
        having = [number for number, claim in enumerate(claims) if control in claim.gains]
        gains = (claims[number].gains[control] for number in having)
        value, low, high = np.array([(gain.value, *gain.interval) for gain in gains], float).T
        clear = verdicts(value, low, high, [claims[number].units for number in having], digits=digits)
        for at, number in enumerate(having):
            claim = claims[number]
            found[number].append(by_margin(clear[at], value[at], low[at], high[at], claim.units, claim.margin))
    return [against_all(by_control).value for by_control in found]


def in_any_layer(by_layer: Sequence[str]) -> str:
    """Above if any layer is. Below only if none can reach the margin."""
    for verdict in Verdict.ABOVE, Verdict.UNCLEAR, Verdict.NONE:
        if verdict in by_layer:
            return verdict.value
    return Verdict.BELOW.value if by_layer else Verdict.NONE.value
