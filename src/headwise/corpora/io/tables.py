"""A table's rows, from text, JSONL, Parquet, Excel or memory."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from headwise.corpora.io.cell_values import as_cell
from headwise.corpora.io.delimited import Row, read_rows
from headwise.corpora.io.frames import PARQUET, WORKBOOK, frame_rows, has_suffix, read_parquet, read_workbook
from headwise.corpora.io.origin import Origin
from headwise.corpora.io.text import read_lines
from headwise.errors import FileError, counted, quote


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


def columns_read(tables: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """For `Corpus.columns`, from each table's header for each role."""
    titles: dict[str, dict[str, None]] = {}
    for role, title in (column for columns in tables for column in columns.items()):
        titles.setdefault(role, {})[title] = None
    return {role: " or ".join(names) for role, names in titles.items()}


def plain_title(title: str) -> str:
    """`Other context` and `other_context` are one header."""
    return re.sub(r"[\W_]", "", title.casefold())


def place_of(table: Table, header: Row, title: str) -> int | None:
    """The column of that name, in any spelling. Among several, only one that is spelt exactly so can be meant."""
    places = namesakes(header, title)
    if len(places) > 1 and header.cells.count(title) == 1:
        return header.cells.index(title)
    if len(places) > 1:
        cause = f"two columns are called {quote(header.cells[places[0]])}"
        raise FileError(table.path, header.line, cause, "Rename one of them.")
    return next(iter(places), None)


def namesakes(header: Row, title: str) -> list[int]:
    return [place for place, cell in enumerate(header.cells) if plain_title(cell) == plain_title(title)]


def header_notes(table: Table, start: int, places: Iterable[int]) -> list[str]:
    """On what was passed over. `start`: the header's index among the rows; `places`: the columns that are read."""
    header, used, notes = table.rows[start], set(places), []
    if above := sum(row.filled > 1 for row in table.rows[:start]):
        notes.append(f"The text above the header of {table.path} ({counted(above, 'row')}) was taken for a title.")
    for title in (header.cells[place] for place in sorted(used)):
        if others := [header.cells[place] for place in namesakes(header, title) if title and place not in used]:
            notes.append(f"The column {quote(title)} of {table.path} was read, and {quote(others[0])} was not.")
    return notes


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
