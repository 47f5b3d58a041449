"""One pass for two studies: the one that reads attention leaves its hidden states for the one that reads those.

Only the very same batch is taken over, and only from lane to lane, so the states are those of a pass of their own.
"""

import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from torch import Tensor

from headwise.models.model import Model
from headwise.models.passes.batches import Batch
from headwise.models.runtime.lanes import in_lane
from headwise.models.states.layer_choice import LayerChoice

MOST_BYTES = 400 * 10**6
"""The batches that do not fit are run again."""


class KeptStates:
    def __init__(self, layers: LayerChoice) -> None:
        self.layers = layers
        self._by_batch: dict[Hashable, Tensor] = {}
        self._bytes, self._lock = 0, threading.Lock()

    @property
    def is_full(self) -> bool:
        return self._bytes >= MOST_BYTES

    def keep(self, model: Model, batch: Batch, states: Tensor) -> None:
        with self._lock:
            self._by_batch[_key(model, batch)] = states
            self._bytes += states.nbytes

    def take(self, model: Model, batch: Batch) -> Tensor | None:
        return self._by_batch.pop(_key(model, batch), None)


_KEPT: ContextVar[KeptStates | None] = ContextVar("kept_states", default=None)


@contextmanager
def keeping_states(layers: LayerChoice) -> Iterator[None]:
    """For studies that run one after another, on a model that nobody masks, edits or trains meanwhile."""
    token = _KEPT.set(KeptStates(layers))
    try:
        yield
    finally:
        _KEPT.reset(token)


def kept_states() -> KeptStates | None:
    """Outside a lane, a pass for the states alone computes attention in another way, and rounds otherwise."""
    return _KEPT.get() if in_lane() else None


def _key(model: Model, batch: Batch) -> Hashable:
    return model.network, batch.ids.shape, *(values.numpy().tobytes() for values in batch.inputs.values())
