"""One pass for two studies: the one that reads attention leaves its hidden states for the one that reads those.

Only the very same batch is taken over, and only from lane to lane, so the states are those of a pass of their own.
"""

import os
import tempfile
import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import IO

import numpy as np
import torch
from torch import Tensor

from headwise.models.model import Model
from headwise.models.passes.batches import Batch
from headwise.models.runtime.lanes import in_lane
from headwise.models.states.layer_choice import LayerChoice

MOST_BYTES = 10**9
"""The batches that do not fit are run again."""


class KeptStates:
    """In a temporary file, since the first study needs the memory for its analysis. The states are bfloat16."""

    def __init__(self, layers: LayerChoice, file: IO[bytes]) -> None:
        self.layers, self.is_full = layers, False
        self._file, self._lock = file, threading.Lock()
        self._starts: dict[Hashable, int] = {}

    def keep(self, model: Model, batch: Batch, states: Tensor) -> None:
        with self._lock:
            try:
                start = self._file.seek(0, os.SEEK_END)
                np.save(self._file, states.view(torch.int16).numpy())
            except OSError:  # the disk is full
                self.is_full = True
            else:
                self._starts[_key(model, batch)] = start
                self.is_full |= start + states.nbytes >= MOST_BYTES

    def take(self, model: Model, batch: Batch) -> Tensor | None:
        with self._lock:
            if (start := self._starts.get(_key(model, batch))) is None:
                return None
            self._file.seek(start)
            return torch.from_numpy(np.load(self._file)).view(torch.bfloat16)


_KEPT: ContextVar[KeptStates | None] = ContextVar("kept_states", default=None)


@contextmanager
def keeping_states(layers: LayerChoice) -> Iterator[None]:
    """For studies that run one after another, on a model that nobody masks, edits or trains meanwhile."""
    with tempfile.TemporaryFile(buffering=0) as file:
        token = _KEPT.set(KeptStates(layers, file))
        try:
            yield
        finally:
            _KEPT.reset(token)


def kept_states() -> KeptStates | None:
    """Outside a lane, a pass for the states alone computes attention in another way, and rounds otherwise."""
    return _KEPT.get() if in_lane() else None


def _key(model: Model, batch: Batch) -> Hashable:
    return model.network, batch.ids.shape, *(values.numpy().tobytes() for values in batch.inputs.values())
