"""A table's rows, from text, JSONL, Parquet, Excel or memory."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from headwise.corpora.io.cell_values import as_cell
from headwise.corpora.io.delimited import Row, read_rows
from headwise.corpora.io.frames import PARQUET, WORKBOOK, frame_rows, has_suffix, read_parquet, read_workbook
from headwise.corpora.io.origin import Origin
from headwise.corpora.io.text import read_lines
from headwise.errors import FileError


@dataclass(frozen=True)
class Table:
    path: Path
    rows: Sequence[Row]
    headed: bool = False
    """The first row is the header for certain."""
    faults: Sequence[tuple[int, str]] = ()
    """The lines that gave no row, and why."""


def read_tables(origin: Origin, encoding: str | None, is_header: Callable[[Row], bool]) -> Iterator[Table]:
    for path in origin.files:
        if origin.frame is not None or has_suffix(path, PARQUET):
            yield Table(path, frame_rows(read_parquet(path) if origin.frame is None else origin.frame), headed=True)
        elif has_suffix(path, WORKBOOK):
            yield Table(path, read_workbook(path, is_header))
        else:
            lines = [line for _, line in read_lines(path, encoding, whole=True)]
            opening = next((line.strip() for line in lines if line.strip()), "")
            if opening in ("[", "{") or opening.startswith("[{"):
                raise FileError(
                    path, None, "this is one JSON document", "Save it as JSONL, with a record on each line."
                )
            if opening.startswith("{") and opening.endswith("}"):
                yield _json_table(path, lines)
            elif opening:
                yield Table(path, read_rows(path, lines, is_header))


def _json_table(path: Path, lines: Sequence[str]) -> Table:
    """With every key of the file as a column."""
    records, faults = {}, []
    for line, text in enumerate(lines, 1):
        try:
            if text.strip():
                records[line] = {
                    key: "" if value is None else as_cell(value) for key, value in json.loads(text).items()
                }
        except (ValueError, AttributeError, RecursionError):
            faults.append((line, "the line is not a JSON object"))
    keys = list(dict.fromkeys(key for record in records.values() for key in record))
    rows = [Row(line, [record.get(key, "") for key in keys]) for line, record in records.items()]
    return Table(path, [Row(min(records, default=0), keys), *rows], True, faults)
