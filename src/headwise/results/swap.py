"""A folder is filled under a hidden name and then swapped in, so that it appears whole or not at all."""

import errno
import glob
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from headwise.termination import Terminated, tidy_termination

_ABANDONED = 3600
"""Seconds after which a draft is taken for that of a killed run."""
_ROOMY_NAME = 100
"""Bytes. A name up to this long can be added to, on any file system."""


@contextmanager
def draft_for(folder: Path) -> Iterator[Path]:
    """An empty folder beside `folder`, deleted after the block unless it has been moved."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    prefix = hidden_name(folder, "draft-")
    for abandoned in folder.parent.glob(f"{glob.escape(prefix)}*"):
        with suppress(OSError):
            if time.time() - abandoned.stat().st_mtime > _ABANDONED:
                _delete(abandoned)
    with (
        tidy_termination(),
        tempfile.TemporaryDirectory(prefix=prefix, dir=folder.parent, ignore_cleanup_errors=True) as scratch,
    ):
        draft = Path(scratch, "result")
        draft.mkdir()
        try:
            yield draft
        finally:
            _delete(Path(scratch))


@contextmanager
def drafts_in(folder: Path, texts: Mapping[str, str], purpose: str) -> Iterator[Path]:
    """A hidden folder inside `folder` that holds these files, for `move_in`. It replaces any that a kill has left."""
    folder.mkdir(parents=True, exist_ok=True)
    for abandoned in abandoned_drafts(folder, purpose):
        _delete(abandoned)
    with (
        tidy_termination(),
        tempfile.TemporaryDirectory(prefix=f".{purpose}.draft-", dir=folder, ignore_cleanup_errors=True) as scratch,
    ):
        for name, text in texts.items():
            draft = Path(scratch, name)
            draft.parent.mkdir(parents=True, exist_ok=True)
            draft.write_text(text, encoding="utf-8", newline="")
            if (folder / name).is_file():
                shutil.copymode(folder / name, draft)
        yield Path(scratch)


def abandoned_drafts(folder: Path, purpose: str) -> list[Path]:
    return sorted(folder.glob(f".{purpose}.draft-*"))


def move_in(drafts: Path, names: Sequence[str], folder: Path) -> None:
    """Each file takes its place in one step. Once that has begun, an interruption waits until all have."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    try:
        for name in names:
            _replace(drafts / name, folder / name)
    except (KeyboardInterrupt, Terminated):
        for name in names:
            if (drafts / name).exists():
                _replace(drafts / name, folder / name)
        raise


def swap_in(draft: Path, folder: Path) -> None:
    previous = _previous(folder)
    try:
        if folder.exists():
            _delete(previous)
            folder.rename(previous)
        draft.rename(folder)
    finally:
        recover(folder)
    with suppress(OSError):
        previous.rename(draft.with_name("previous"))  # and is deleted with the draft's scratch folder


def put_beside(draft: Path, folder: Path) -> Path:
    """Under the first free name of `folder-2`, `folder-3`…"""
    names = (folder.with_name(f"{_roomy(folder.name)}-{n}") for n in count(2))
    return draft.rename(next(name for name in names if not os.path.lexists(name)))


def recover(folder: Path) -> None:
    """A kill between the two renames leaves the earlier result under a hidden name."""
    if not folder.exists() and _previous(folder).is_dir():
        _previous(folder).rename(folder.resolve())


def hidden_name(folder: Path, purpose: str) -> str:
    return f".{_roomy(folder.name)}.{purpose}"


def _replace(draft: Path, path: Path) -> None:
    try:
        draft.replace(path)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        shutil.move(draft, path)  # its folder is a link to another disk


def _previous(folder: Path) -> Path:
    return folder.resolve().with_name(hidden_name(folder.resolve(), "previous"))


def _roomy(name: str) -> str:
    encoded = os.fsencode(name)
    return name if len(encoded) <= _ROOMY_NAME else f"{name[:20]}-{hashlib.sha256(encoded).hexdigest()[:12]}"


def _delete(folder: Path) -> None:
    """Read-only folders are opened first. The files' modes must stay: some are hard links to the user's."""
    for inner, _, _ in os.walk(folder):
        with suppress(OSError):
            Path(inner).chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)
