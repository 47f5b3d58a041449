"""`sweep.csv`: the cells of a sweep's folder, and how each one fared."""

from pathlib import Path

import pandas as pd

from headwise.errors import FileError, warn
from headwise.results.manifest import file_checksum
from headwise.results.tables import read_table, write_table
from headwise.results.user_files import move_aside

NAME = "sweep.csv"
_CHECKSUM = f".{NAME}.sha256"
COLUMNS = dict.fromkeys(("model", "corpus", "folder", "status", "message"), "str")
FINISHED = ("done", "kept")
NOT_APPLICABLE = "does not apply"


def write(folder: Path, cells: pd.DataFrame) -> None:
    draft = folder / f".{NAME}.draft"
    try:
        write_table(cells[list(COLUMNS)], draft)
        checksum = file_checksum(draft)
        if note := _keep_if_edited(folder):
            warn(note)
        draft.replace(folder / NAME)
        (folder / _CHECKSUM).write_text(checksum)
    except OSError as error:
        raise FileError(folder, None, f"it cannot be written ({error.strerror})") from error
    finally:
        draft.unlink(missing_ok=True)


def finished(folder: Path) -> list[Path] | None:
    """The folders of the finished cells, in the plan's order. None if this is no sweep's folder."""
    if not (folder / NAME).exists():
        return None
    try:
        cells = read_table(folder / NAME, COLUMNS)
    except (OSError, ValueError, KeyError) as error:
        raise FileError(folder / NAME, None, "this is not a sweep's list of cells", "Move it elsewhere.") from error
    return [folder / Path(name).name for name in cells.loc[cells["status"].isin(FINISHED), "folder"]]


def _keep_if_edited(folder: Path) -> str | None:
    if not (folder / NAME).exists():
        return None
    is_untouched = (folder / _CHECKSUM).exists() and (folder / _CHECKSUM).read_text() == file_checksum(folder / NAME)
    return None if is_untouched else move_aside(folder, [NAME], {})
