"""The ways of reading a head: two signals, each in two directions. Importing this module is cheap."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

from headwise.errors import HeadwiseError

Signal = Literal["attention", "norm"]
Direction = Literal["to_governor", "from_governor"]
DIRECTIONS: tuple[Direction, ...] = get_args(Direction)


def choose_signal(signal: Signal | None, model: Mapping[str, Any]) -> Signal:
    """The one asked for; by default norm, unless the model (as it describes itself) gives only attention."""
    if signal is None:
        return "norm" if "norm" in model["signals"] else "attention"
    if signal not in model["signals"]:
        raise HeadwiseError(f"The {signal} signal cannot be had from {model['name']}. Use --signal attention.")
    return signal
