"""The files that a user means by a path, a folder, a glob pattern or a list of them."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from headwise.corpora.files import find_files
from headwise.corpora.named.names import parse_name
from headwise.corpora.text import identity
from headwise.errors import FileError
from headwise.paths import StrPath

Paths = StrPath | Sequence[StrPath]

_WILDCARD = re.compile(r"[*?[]")
_PART = re.compile(r"(.+)#([\w-]+)")


@dataclass(frozen=True)
class Source:
    path: Path
    part: str | None
    """The split to take from a corpus that holds several, where the user named one, as in `gum/dep#dev`."""


def find_sources(paths: Paths, suffixes: Sequence[str]) -> list[Source]:
    """The files in the order given. One that is named twice, or beside its gzipped copy, counts once."""
    found: dict[tuple[str, str | None], Source] = {}
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        place, part = _split_off_part(os.path.expanduser(given))  # noqa: PTH111 (pathlib raises on `~nobody`)
        for file in find_files(_expand(place), suffixes):
            found.setdefault((identity(file), part), Source(file, part))
    return list(found.values())


def files_of(sources: Iterable[Source]) -> list[Path]:
    return list(dict.fromkeys(source.path for source in sources))


def document_name(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def relative_to(folder: Path, given: str) -> str:
    """A path or pattern as it reads from `folder`, whose own name is never a pattern."""
    if given.startswith("~") or parse_name(_split_off_part(given)[0]):
        return given
    place, _ = _split_off_part(str(folder / given))
    is_pattern = _WILDCARD.search(given) and not os.path.lexists(place)
    return str(Path(glob.escape(str(folder))) / given if is_pattern else folder / given)


def _split_off_part(given: str) -> tuple[str, str | None]:
    match = _PART.fullmatch(given)
    return (match[1], match[2].lower()) if match and not os.path.lexists(given) else (given, None)


def _expand(place: str) -> list[str]:
    if os.path.lexists(place) or not _WILDCARD.search(place):
        return [place]
    if not (matches := sorted(glob.glob(place, recursive=True))):  # noqa: PTH207 (the pattern may be absolute)
        raise FileError(Path(place), None, "no file matches this pattern", "Check the path.")
    return matches
