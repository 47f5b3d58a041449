"""The files that a user means by a path, a folder, a corpus's name, or a list of them."""

from collections.abc import Sequence
from pathlib import Path

from headwise.corpora.named.catalogue import look_up
from headwise.corpora.named.fetch import fetch
from headwise.corpora.named.names import parse_name
from headwise.errors import FileError
from headwise.paths import StrPath, as_path


def find_files(paths: StrPath | Sequence[StrPath], suffixes: Sequence[str]) -> list[Path]:
    """Each path itself or, for a folder, its files with one of the suffixes (gzipped too), by name."""
    if isinstance(paths, Sequence) and not isinstance(paths, str):
        return [file for path in paths for file in find_files(path, suffixes)]
    if named := parse_name(paths):
        return fetch(named)
    path = as_path(paths)
    if path.is_file():
        return [path]
    if not path.exists():
        raise FileError(path, None, "no such file or folder", "Check the path.")
    if not path.is_dir():
        raise FileError(path, None, "this is a pipe or a device", "Save the text to a file first.")
    found: dict[str, Path] = {}
    for file in sorted(path.iterdir()):
        name = file.name.removesuffix(".gz")
        if file.is_file() and not name.startswith(".") and name.lower().endswith(tuple(suffixes)):
            found.setdefault(name, file)  # a file beside its own gzipped copy counts once
    if not found:
        raise FileError(path, None, f"the folder has no {', '.join(suffixes)} file", "Name the file itself.")
    return list(found.values())


def full_name(given: object) -> str | None:
    """Of a corpus that was given by name, with its release."""
    named = parse_name(given[0] if isinstance(given, list) and len(given) == 1 else given)
    return str(look_up(named).name) if named else None
