"""Paths as users type them, and the folder of the cache."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from headwise.errors import FileError, HeadwiseError

StrPath = str | os.PathLike[str]


def as_path(path: StrPath) -> Path:
    """With `~` expanded. A name that the system cannot even look up is refused here, once."""
    if not isinstance(path, str | os.PathLike):
        raise HeadwiseError(f"Expected a path, not {type(path).__name__}.")
    if not os.fspath(path):
        raise HeadwiseError("A path is empty. Is a shell variable unset?")
    expanded = Path(os.path.expanduser(path))  # noqa: PTH111 - Path's own raises on an unknown user
    try:
        expanded.exists()
    except OSError as error:
        raise FileError(expanded, None, f"it cannot be looked up ({error.strerror})", "Check the path.") from error
    return expanded


def cache_folder() -> Path:
    return Path(os.environ.get("HEADWISE_CACHE") or user_cache_path("headwise")).expanduser()
