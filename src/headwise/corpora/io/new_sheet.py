"""A new CSV file for someone to work on in a spreadsheet. It appears whole or not at all, and replaces nothing."""

import csv
import errno
import os
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from headwise.errors import writing_to
from headwise.termination import tidy_termination


def write_new_sheet(path: Path, rows: Iterable[Iterable[object]]) -> None:
    with writing_to(path), tidy_termination(), TemporaryDirectory(prefix=".headwise-draft-", dir=path.parent) as drafts:
        draft = Path(drafts, path.name)
        # Without the byte-order mark, Excel misreads accents.
        with draft.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows(rows)
        _put_in_free_place(draft, path)


def _put_in_free_place(draft: Path, path: Path) -> None:
    """A link, unlike a rename, fails if the place has been taken meanwhile. Not every file system has links."""
    try:
        os.link(draft, path)
    except (OSError, NotImplementedError):
        if os.path.lexists(path):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST)) from None
        draft.rename(path)
