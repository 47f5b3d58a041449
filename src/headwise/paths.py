"""Paths as users type them, and the folder of the cache."""

import errno
import os
from pathlib import Path

from platformdirs import user_cache_path

from headwise.errors import FileError, HeadwiseError, quote

StrPath = str | os.PathLike[str]

_CAUSES = {errno.ELOOP: "it leads through a link that points to itself", errno.ENAMETOOLONG: "its path is too long"}


def as_path(path: StrPath) -> Path:
    """With `~` expanded. A name that the system cannot even look up is refused here, once."""
    if not isinstance(path, str | os.PathLike):
        raise HeadwiseError(f"Expected a path, not {type(path).__name__}.")
    if not os.fspath(path):
        raise HeadwiseError("A path is empty. Is a shell variable unset?")
    expanded = Path(os.path.expanduser(path))  # noqa: PTH111 - Path's own raises on an unknown user
    try:
        expanded.stat()
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        if error.errno == errno.EINVAL and any(sign in str(expanded) for sign in "*?"):
            return expanded  # Windows calls a glob pattern an invalid name (its error 123).
        cause = _CAUSES.get(error.errno or 0, f"it cannot be looked up ({error.strerror})")
        raise FileError(expanded, None, cause, "Check the path.") from error
    except ValueError as error:
        raise HeadwiseError(f"The path {quote(str(expanded))} holds a character that no path can.") from error
    return expanded


def is_occupied(path: Path) -> bool:
    """By a file, or by a folder with anything in it."""
    return path.exists() and (not path.is_dir() or any(path.iterdir()))


def cache_folder() -> Path:
    return Path(os.environ.get("HEADWISE_CACHE") or user_cache_path("headwise")).expanduser()
