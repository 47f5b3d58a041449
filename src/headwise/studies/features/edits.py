"""What is done to a sentence's state in one layer: a push along a direction, or an erasure."""

from collections.abc import Callable, Mapping
from typing import Literal

import numpy as np

from headwise.stats.bootstrap import content_key
from headwise.studies.features.directions import Opposition, as_long_as
from headwise.studies.features.leace import Eraser
from headwise.studies.features.pairs import AskedPair

Change = Callable[[AskedPair, np.ndarray], None]
"""It writes what is to be added to the state of that pair's sentence into an array of zeros, (piece, unit)."""
Place = Literal["controller", "target"]
Vector = Callable[[AskedPair], np.ndarray]


def push(place: Place, vector: Vector) -> Change:
    """Adds the pair's vector to every piece of its cue, or at its target's position."""

    def change(pair: AskedPair, shift: np.ndarray) -> None:
        shift[np.concatenate(pair.cue) if place == "controller" else pair.place] = vector(pair)

    return change


def toward_other_value(opposition: Opposition, direction: np.ndarray | Mapping[str, np.ndarray]) -> Vector:
    """`direction`: one for all pairs, or one for each construction."""

    def vector(pair: AskedPair) -> np.ndarray:
        own = direction if isinstance(direction, np.ndarray) else direction[pair.construction]
        return own if pair.value == opposition.first else -own

    return vector


def reversed_(vector: Vector) -> Vector:
    """The same push the other way. Mere damage to the state lowers the model's preference whichever way it goes."""
    return lambda pair: -vector(pair)


def at_random(vector: Vector, seed: int) -> Vector:
    """A vector of the same length. Each pair gets its own, so that no single draw decides the control."""

    def random_vector(pair: AskedPair) -> np.ndarray:
        random = np.random.default_rng(int(content_key(seed, pair.violation.pair.bad), 16))
        return as_long_as(random.standard_normal(len(vector(pair))), vector(pair)).astype(np.float32)

    return random_vector


def erase(eraser: Eraser, cue_states: Mapping[AskedPair, np.ndarray]) -> Change:
    """The eraser was fitted on words' mean states, so all pieces of a word move by what it does to their mean.

    `cue_states`: (word, unit), in the edited layer.
    """

    def change(pair: AskedPair, shift: np.ndarray) -> None:
        for pieces, state in zip(pair.cue, cue_states[pair], strict=True):
            shift[pieces] = eraser(state) - state

    return change
