"""`sweep.csv`: the cells of a sweep's folder, and how each one fared."""

from pathlib import Path

import pandas as pd

from headwise.errors import FileError
from headwise.results.tables import read_table, write_table

NAME = "sweep.csv"
COLUMNS = dict.fromkeys(("model", "corpus", "folder", "status", "message"), "str")
FINISHED = ("done", "kept")


def write(folder: Path, cells: pd.DataFrame) -> None:
    draft = folder / f".{NAME}.draft"
    try:
        write_table(cells[list(COLUMNS)], draft)
        draft.replace(folder / NAME)
    except OSError as error:
        raise FileError(folder, None, f"it cannot be written ({error.strerror})") from error


def finished(folder: Path) -> list[Path] | None:
    """The folders of the finished cells, in the plan's order. None if this is no sweep's folder."""
    if not (folder / NAME).exists():
        return None
    try:
        cells = read_table(folder / NAME, COLUMNS)
    except (OSError, ValueError, KeyError) as error:
        raise FileError(folder / NAME, None, "this is not a sweep's list of cells", "Move it elsewhere.") from error
    return [folder / Path(name).name for name in cells.loc[cells["status"].isin(FINISHED), "folder"]]
