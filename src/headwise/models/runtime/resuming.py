"""The latest state of a long training, kept in the cache so that a killed run goes on from it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import torch
from torch import Tensor

from headwise.models.runtime.cache import CacheEntry, Shard


class SavedState:
    def __init__(self, entry: CacheEntry) -> None:
        self._entry = entry

    def load(self) -> tuple[int, dict[str, Tensor]]:
        """The step reached and its tensors; (0, {}) if nothing was saved."""
        if path := self._entry.find("state"):
            shard = Shard(path)
            return shard.about, {name: torch.from_numpy(shard[name]) for name in shard.names}
        return 0, {}

    def save(self, step: int, tensors: Mapping[str, Tensor]) -> None:
        self._entry.write("state", {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}, step)


@contextmanager
def saved_state(label: str, *key: object) -> Iterator[SavedState]:
    entry = CacheEntry.of(*key)
    with entry.filling(label):
        yield SavedState(entry)
