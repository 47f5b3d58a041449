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
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from headwise.errors import HeadwiseError
from headwise.paths import cache_folder

_SPARE_BYTES = 200 * 10**6
_ENTRIES = "entry-" + "[0-9a-f]" * 32


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=np.generic.item).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Entry:
    folder: Path

    @classmethod
    def of(cls, *key: object) -> "Entry":
        return cls(cache_folder() / f"entry-{digest(*key)}")

    @contextmanager
    def filling(self, label: str) -> Iterator[None]:
        """Hold the entry for writing. A second run waits here, and then finds the work done."""
        try:
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            with self._lock():
                self.folder.mkdir(exist_ok=True)
                (self.folder / "label").write_text(json.dumps(label))
                for draft in self.folder.glob("*.draft"):
                    draft.unlink()
                yield
        except OSError as error:
            raise HeadwiseError(
                f"The cache in {self.folder.parent} cannot be written ({error.strerror or error}). "
                "Free some space, or set HEADWISE_CACHE to another folder."
            ) from error

    def find(self, name: str) -> Path | None:
        """The shard, if it is there and intact."""
        for path in self.folder.glob(f"{name}.*.shard"):
            if path.name == f"{name}.{_checksum(path)}.shard":
                return path
            path.unlink()
        return None

    def write(self, name: str, arrays: Mapping[str, np.ndarray], about: Any = None) -> Path:
        """A shard is a line of JSON, then the arrays' bytes, each at a multiple of 64."""
        layout, size = {}, 0
        for key, array in arrays.items():
            layout[key] = (array.dtype.str, array.shape, size)
            size += _aligned(array.nbytes)
        header = json.dumps({"about": about, "arrays": layout}).encode()
        draft = self.folder / f"{name}.draft"
        with draft.open("wb") as file:
            file.write(header.ljust(_aligned(len(header) + 1) - 1) + b"\n")
            for array in arrays.values():
                file.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
                file.write(bytes(_aligned(array.nbytes) - array.nbytes))
        path = draft.replace(self.folder / f"{name}.{_checksum(draft)}.shard")
        for earlier in set(self.folder.glob(f"{name}.*.shard")) - {path}:
            earlier.unlink()
        return path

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
    """A shard's arrays. Each read maps the file anew, so nothing stays in memory once it is dropped."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            header = json.loads(file.readline())
            self._start = file.tell()
        self._layout = header["arrays"]
        self.about = header["about"]
        self.names = list(self._layout)

    def __getitem__(self, key: str) -> np.ndarray:
        dtype, shape, offset = self._layout[key]
        try:
            return np.asarray(np.memmap(self._path, dtype, "c", self._start + offset, math.prod(shape))).reshape(shape)
        except FileNotFoundError as error:
            raise HeadwiseError("The cache was cleared during this run. Run it again.") from error


def remembered(
    label: str, key: Sequence[object], compute: Callable[[], tuple[Mapping[str, np.ndarray], Any]]
) -> tuple[dict[str, np.ndarray], Any]:
    """Small arrays and anything that JSON holds, computed once."""
    entry = Entry.of(*key)
    with entry.filling(label):
        shard = Shard(entry.find("all") or entry.write("all", *compute()))
        return {name: shard[name].copy() for name in shard.names}, shard.about


def entries() -> list[Entry]:
    return [Entry(folder) for folder in sorted(cache_folder().glob(_ENTRIES)) if folder.is_dir()]


def require_space(n_bytes: int) -> None:
    free = shutil.disk_usage(cache_folder()).free
    if n_bytes and n_bytes + _SPARE_BYTES > free:
        raise HeadwiseError(
            f"This run needs {(n_bytes + _SPARE_BYTES) / 1e9:.1f} GB more in the cache, and {cache_folder()} has "
            f"{free / 1e9:.1f} GB free. Run `headwise cache --clear`, "
            "set HEADWISE_CACHE to a larger disk, or use --limit."
        )


def _aligned(size: int) -> int:
    return -(-size // 64) * 64


def _checksum(path: Path) -> str:
    value = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            value = zlib.crc32(block, value)
    return f"{value:08x}"
