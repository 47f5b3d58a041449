"""The ways of reading a head: two signals, each in two directions."""

from collections.abc import Mapping
from typing import Any

from headwise.errors import HeadwiseError, require_choice

SIGNALS = ("attention", "norm")
DIRECTIONS = ("to_governor", "from_governor")


def check_view(signal: str | None, direction: str) -> None:
    require_choice("signal", signal or SIGNALS[-1], SIGNALS)
    require_choice("direction", direction, DIRECTIONS)


def choose_signal(signal: str | None, model: Mapping[str, Any]) -> str:
    """The one asked for; by default norm, unless the model (as it describes itself) gives only attention."""
    if signal is None:
        return "norm" if "norm" in model["signals"] else "attention"
    if signal not in model["signals"]:
        raise HeadwiseError(f"The {signal} signal cannot be had from {model['name']}. Use --signal attention.")
    return signal
