"""The files that a user means by a path, a folder, a glob pattern or a list of them."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from headwise.corpora.io.files import find_files
from headwise.corpora.io.text import identity
from headwise.corpora.named.catalogue import parse_name
from headwise.paths import StrPath, as_path

Paths = StrPath | Sequence[StrPath]

_WILDCARD = re.compile(r"[*?[]")
_PART = re.compile(r"(.+)#([\w-]+)")


@dataclass(frozen=True)
class TaskFile:
    path: Path
    part: str | None
    """The split to take from a corpus that holds several, where the user named one, as in `gum/dep#dev`."""


def find_sources(paths: Paths, suffixes: Sequence[str]) -> list[TaskFile]:
    """The files in the order given. One that is named twice, or beside its gzipped copy, counts once."""
    sources: dict[tuple[str, str | None], TaskFile] = {}
    for path in paths if isinstance(paths, Sequence) and not isinstance(paths, str) else [paths]:
        as_path(path)  # refuses what is no path
        place, part = _split_off_part(os.path.expanduser(path))  # noqa: PTH111 (pathlib raises on `~nobody`)
        for file in find_files(place, suffixes):
            sources.setdefault((identity(file), part), TaskFile(file, part))
    return list(sources.values())


def files_of(sources: Iterable[TaskFile]) -> list[Path]:
    return list(dict.fromkeys(source.path for source in sources))


def document_name(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def relative_to(folder: Path, typed: str) -> str:
    """A path or pattern as it reads from `folder`, whose own name is never a pattern."""
    if typed.startswith("~") or parse_name(_split_off_part(typed)[0]):
        return typed
    place, _ = _split_off_part(str(folder / typed))
    is_pattern = _WILDCARD.search(typed) and not os.path.lexists(place)
    return str(Path(glob.escape(str(folder))) / typed if is_pattern else folder / typed)


def _split_off_part(typed: str) -> tuple[str, str | None]:
    match = _PART.fullmatch(typed)
    return (match[1], match[2].lower()) if match and not os.path.lexists(typed) else (typed, None)
