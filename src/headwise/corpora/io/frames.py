"""Tables that are not text: Parquet, Excel, a pandas frame, a Hugging Face dataset. pandas reads them all."""

import hashlib
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from headwise.corpora.io.cell_values import as_cell
from headwise.corpora.io.delimited import HEADER_WITHIN, Row
from headwise.errors import FileError, HeadwiseError, quote

if TYPE_CHECKING:
    import pandas as pd

PARQUET = (".parquet", ".pq")
WORKBOOK = (".xlsx", ".xlsm")


def has_suffix(path: Path, suffixes: Sequence[str]) -> bool:
    return path.suffix.lower() in suffixes


def as_frame(source: Any) -> "pd.DataFrame | None":
    """None unless the source is a table in memory: a frame, a dataset, or a list of dictionaries."""
    if hasattr(source, "itertuples"):
        return source
    if hasattr(source, "to_pandas"):
        return source.to_pandas()
    if isinstance(source, Mapping):
        keys = ", ".join(map(str, source))
        raise HeadwiseError(f"Expected one table, not a {type(source).__name__} of {quote(keys, 80)}. Choose a split.")
    if isinstance(source, list | tuple) and source and all(isinstance(record, Mapping) for record in source):
        import pandas as pd

        return pd.DataFrame(list(source), dtype=object)
    return None


def fingerprint(content: object) -> str:
    """The SHA-256 of what was read from memory, in place of a file's."""
    return hashlib.sha256(ascii(content).encode()).hexdigest()


def read_parquet(path: Path) -> "pd.DataFrame":
    import pandas as pd

    with _refusing(path, "Parquet"):
        return pd.read_parquet(path)


def read_workbook(path: Path, is_header: Callable[[Row], bool]) -> list[Row]:
    """The rows that hold anything, of the only sheet that has any or else of the only one with such a header."""
    import pandas as pd

    with _refusing(path, "an Excel workbook"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of styles and drawings that openpyxl passes over
        # In its read-only mode, openpyxl does not say which cells are merged.
        with pd.ExcelFile(path, engine="openpyxl", engine_kwargs={"read_only": False}) as workbook:
            frames = workbook.parse(None, header=None, dtype=object, keep_default_na=False)
            for name, frame in frames.items():
                _fill_merged(frame, workbook.book[name].merged_cells.ranges)
    sheets = {name: rows for name, frame in frames.items() if (rows := frame_rows(frame)[1:])}
    headed = {name: rows for name, rows in sheets.items() if any(map(is_header, rows[:HEADER_WITHIN]))}
    if len(sheets) > 1 and len(headed) != 1:
        cause = f"the table could be on any of the sheets {', '.join(map(quote, headed or sheets))}"
        raise FileError(path, None, cause, "Save the one that you mean as a file of its own.")
    return next(iter((headed or sheets).values()), [])


def _fill_merged(frame: "pd.DataFrame", merged: Iterable[Any]) -> None:
    """A cell that is merged across rows belongs to each of them that holds anything else."""
    is_filled = (frame != "").any(axis=1).to_numpy()
    for cells in merged:
        top, column = cells.min_row - 1, cells.min_col - 1
        for row in range(top + 1, min(cells.max_row, len(frame))):
            if column < frame.shape[1] and is_filled[row]:
                frame.iat[row, column] = frame.iat[top, column]


def frame_rows(frame: "pd.DataFrame") -> list[Row]:
    """The header as line 0, then the rows that hold anything, numbered from 1. A missing value is an empty cell."""
    # NumPy prints a 32-bit 3.8 as 3.8, and Python as 3.799999952316284.
    columns = [
        ["" if missing else as_cell(value) for value, missing in zip(cells.to_numpy(), cells.isna(), strict=True)]
        for _, cells in frame.items()
    ]
    rows = (Row(line, list(cells)) for line, cells in enumerate(zip(*columns, strict=True), 1))
    return [Row(0, [str(name).strip() for name in frame.columns]), *(row for row in rows if row.filled)]


def frame_records(frame: "pd.DataFrame") -> list[dict[str, Any]]:
    """Each row as JSON would give it, by its columns' names in lower case and without its missing values."""
    rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    titles = [str(name).strip() for name in frame.columns]
    # Of `answer` and `Answer`, the one that is spelt exactly is meant.
    names = [title if title.lower() in titles else title.lower() for title in titles]
    return [
        {name: _as_json(value) for name, value in zip(names, row, strict=True) if value is not None} for row in rows
    ]


def _as_json(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {key: _as_json(inner) for key, inner in value.items()}
    return [_as_json(inner) for inner in value] if isinstance(value, list | tuple) else value


@contextmanager
def _refusing(path: Path, form: str) -> Iterator[None]:
    try:
        yield
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # a damaged file raises whatever the zip, XML or Arrow reader met
        cause = f"it cannot be read as {form}: {quote(str(error), 120)}"
        raise FileError(path, None, cause, "Check that its extension matches its format, or save it again.") from error
