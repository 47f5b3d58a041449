"""Arrays that are costly to make and read many times, kept on disk in shards.

An entry is a folder named by the digest of everything that its content depends on. A shard appears
under its name only when it is whole, and the name holds its checksum, so an interrupted run resumes
and a damaged shard is made again.
"""

import hashlib
import json
import math
import shutil
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from headwise.errors import HeadwiseError
from headwise.paths import cache_folder

_SPARE_BYTES = 200 * 10**6
_ENTRIES = "entry-" + "[0-9a-f]" * 32
# Unfinished writes, ours and safetensors'.
_LEFTOVERS = ("*.draft", ".tmp*")
PASSING: "ContextVar[set[CacheEntry] | None]" = ContextVar("passing", default=None)
"""The entries that are to be deleted again, within `leaving_nothing`."""


@contextmanager
def leaving_nothing() -> Iterator[None]:
    """What is added to the cache in this block is deleted after it. Hundreds of runs would fill the disk."""
    token = PASSING.set(added := set[CacheEntry]())
    try:
        yield
    finally:
        PASSING.reset(token)
        for entry in added:
            with suppress(OSError):
                entry.remove()


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=np.generic.item).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class CacheEntry:
    folder: Path

    @classmethod
    def of(cls, *key: object) -> "CacheEntry":
        entry = cls(cache_folder() / f"entry-{digest(*key)}")
        if (passing := PASSING.get()) is not None and not entry.folder.exists():
            passing.add(entry)
        return entry

    @contextmanager
    def filling(self, label: str) -> Iterator[None]:
        """Hold the entry for writing. A second run waits here, and then finds the work done."""
        try:
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            with self._lock():
                self.folder.mkdir(exist_ok=True)
                (self.folder / "label").write_text(json.dumps(label))
                for leftover in [path for pattern in _LEFTOVERS for path in self.folder.glob(pattern)]:
                    leftover.unlink()
                yield
        except (OSError, SafetensorError) as error:
            raise HeadwiseError(
                f"The cache in {self.folder.parent} cannot be written ({getattr(error, 'strerror', '') or error}). "
                "Free some space, or set HEADWISE_CACHE to another folder."
            ) from error

    def find(self, name: str) -> Path | None:
        """The shard, if it is there and intact."""
        for path in self.folder.glob(f"{name}.*.safetensors"):
            if path.name == f"{name}.{_checksum(path)}.safetensors":
                return path
            path.unlink()
        return None

    def write(self, name: str, arrays: Mapping[str, np.ndarray], about: Any = None) -> Path:
        """Arrays of one type are joined into one tensor, since opening a file takes time for each tensor in it."""
        ends, layout = Counter[str](), {}
        for key, array in arrays.items():
            layout[key] = (array.dtype.name, array.shape, ends[array.dtype.name])
            ends[array.dtype.name] += array.size
        tensors = {kind: np.concatenate([x for x in arrays.values() if x.dtype == kind], axis=None) for kind in ends}
        draft = self.folder / f"{name}.draft"
        save_file(tensors | {"index": np.frombuffer(json.dumps([about, layout]).encode(), np.uint8)}, draft)
        shutil.copymode(self.folder / "label", draft)  # safetensors makes it private, and a cache may be shared
        path = draft.replace(self.folder / f"{name}.{_checksum(draft)}.safetensors")
        self.discard(name, but=path)
        return path

    def discard(self, name: str, but: Path | None = None) -> None:
        for path in self.folder.glob(f"{name}.*.safetensors"):
            if path != but:
                path.unlink()

    def label(self) -> str:
        """What the entry holds, for a person."""
        try:
            return json.loads((self.folder / "label").read_text())
        except (OSError, ValueError):
            return self.folder.name

    def size(self) -> int:
        return sum(path.stat().st_size for path in self.folder.rglob("*") if path.is_file())

    def remove(self) -> bool:
        """False if a run is filling it."""
        with suppress(Timeout), self._lock().acquire(timeout=0):
            shutil.rmtree(self.folder)
            return True
        return False

    def _lock(self) -> FileLock:
        return FileLock(self.folder.with_suffix(".lock"))


class Shard:
    """A shard's arrays. Each read copies one and closes the file, so nothing stays open or in memory."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with safe_open(path, "np") as file:
            self.about, self._layout = json.loads(file.get_tensor("index").tobytes())
        self.names = list(self._layout)

    def __getitem__(self, key: str) -> np.ndarray:
        kind, shape, start = self._layout[key]
        if not (size := math.prod(shape)):
            return np.empty(shape, kind)
        try:
            with safe_open(self._path, "np") as file:
                return file.get_slice(kind)[start : start + size].reshape(shape)
        except FileNotFoundError as error:
            raise HeadwiseError("The cache was cleared during this run. Run it again.") from error


def remembered(
    label: str, key: Sequence[object], compute: Callable[[], tuple[Mapping[str, np.ndarray], Any]]
) -> tuple[dict[str, np.ndarray], Any]:
    """Small arrays and anything that JSON holds, computed once."""
    entry = CacheEntry.of(*key)
    with entry.filling(label):
        shard = Shard(entry.find("all") or entry.write("all", *compute()))
        return {name: shard[name] for name in shard.names}, shard.about


def entries() -> list[CacheEntry]:
    return [CacheEntry(folder) for folder in sorted(cache_folder().glob(_ENTRIES)) if folder.is_dir()]


def require_space(n_bytes: int, smaller: str = "--limit") -> None:
    free = shutil.disk_usage(cache_folder()).free
    if n_bytes and n_bytes + _SPARE_BYTES > free:
        raise HeadwiseError(
            f"This run needs {(n_bytes + _SPARE_BYTES) / 1e9:.1f} GB more in the cache, and {cache_folder()} has "
            f"{free / 1e9:.1f} GB free. Run `headwise cache --clear`, "
            f"set HEADWISE_CACHE to a larger disk, or use {smaller}."
        )


def _checksum(path: Path) -> str:
    value = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            value = zlib.crc32(block, value)
    return f"{value:08x}"
