"""Sentences in a table, such as an experiment's stimuli with their items and conditions."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

from headwise.corpora.io.cell_values import NESTED, spreadsheet_fault
from headwise.corpora.io.delimited import HEADER_WITHIN, Row
from headwise.corpora.io.frames import WORKBOOK, has_suffix
from headwise.corpora.io.headers import plain_title
from headwise.corpora.io.origin import Origin
from headwise.corpora.io.tables import Table, read_tables
from headwise.corpora.io.text import read_lines
from headwise.corpora.treebanks.plain_text import plain_text_file
from headwise.errors import FileError, quote
from headwise.paths import as_path

_TITLES = ("sentence", "sentences", "text", "stimulus")
_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", *WORKBOOK)
_SNIFFED_LINES = 200
_NAME_IT = "Give the table a header in which the column of text, and no other, is called sentence."
Cell = TypeVar("Cell")


@dataclass(frozen=True)
class SentenceRow:
    line: int
    text: str
    others: Mapping[str, str]
    """The row's other cells, by their headers."""


def table_file(source: object, encoding: str | None) -> Path | None:
    """The file, if it is a table by its name, by a tab in most lines, or by its header."""
    if isinstance(source, str | Path) and (path := as_path(source)).is_file() and has_suffix(path, WORKBOOK):
        return path
    if not (file := plain_text_file(source, encoding)) or file.name.lower().removesuffix(".gz").endswith(_SUFFIXES):
        return file
    lines = list(islice((line for _, line in read_lines(file, encoding) if line.strip()), _SNIFFED_LINES))
    if not lines:
        return None
    titles = [title.strip(' "') for title in re.split(r"[\t,;]", lines[0])]
    is_header = any(plain_title(title) in _TITLES for title in titles) and all(re.fullmatch(r"\w*", t) for t in titles)
    return file if is_header or 2 * sum("\t" in line.strip() for line in lines) > len(lines) else None


def read_sentence_rows(source: Path | Origin, encoding: str | None, column: str | None = None) -> Iterator[SentenceRow]:
    """`column`: the header of the text, if it is none of the usual ones."""
    wanted = _TITLES if column is None else (plain_title(column),)

    def places_in(row: Row) -> list[int]:
        return [place for place, title in enumerate(row.cells) if plain_title(title) in wanted]

    origin = Origin([source], None) if isinstance(source, Path) else source
    for table in read_tables(origin, encoding, lambda row: bool(places_in(row))):
        path = table.path
        for line, cause in table.faults:
            raise FileError(path, line, cause, "Mend it.")
        top = table.rows[: 1 if table.headed else HEADER_WITHIN]
        start = next((at for at, row in enumerate(top) if places_in(row)), 0)
        header = table.rows[start]
        if len(places := places_in(header)) != 1:
            named = " or ".join(map(quote, [column] if column else ["sentence", "text"]))
            cause = f"this is a table, and {'more than one column' if places else 'no column'} is called {named}"
            raise FileError(path, header.line, cause, _NAME_IT)
        others = _other_columns(header, table.rows[start + 1 :], places[0])
        for row in table.rows[start + 1 :]:
            yield _sentence_row(table, header, row, places[0], others)


def renamed(columns: Mapping[str, Cell], ours: Collection[str]) -> dict[str, Cell]:
    """A user's column that has the name of one of ours gets `input_` in front, as often as it takes to be free."""
    kept: dict[str, Cell] = {}
    for title, cells in columns.items():
        name = title
        while name in ours or (name != title and name in columns):
            name = f"input_{name}"
        kept[name] = cells
    return kept


def _other_columns(header: Row, rows: Sequence[Row], text: int) -> dict[str, int]:
    """Each one's place, by name. One that has no header, or an earlier column's, is named by its number too."""
    places: dict[str, int] = {}
    for place, title in enumerate(header.cells):
        if place == text or not (title or any(any(row.cells[place : place + 1]) for row in rows)):
            continue
        name = title
        while not name or name in places or (name != title and name in header.cells):
            name = f"{name or 'column'}_{place + 1}"
        places[name] = place
    return places


def _sentence_row(table: Table, header: Row, row: Row, place: int, others: Mapping[str, int]) -> SentenceRow:
    if any(row.cells[len(header.cells) :]) or len(row.cells) <= place:
        cause = f"the row does not have the {len(header.cells)} cells that the header has"
        raise FileError(table.path, row.line, cause, "If a sentence holds the separator, put it in quotation marks.")
    cells = row.cells + [""] * len(header.cells)
    if cells[place] == NESTED:
        raise FileError(table.path, row.line, "its sentence is a list or an object", "Give each sentence as one text.")
    if fault := spreadsheet_fault([cells[place]]):
        raise FileError(table.path, row.line, fault, "Type the sentence again.")
    return SentenceRow(row.line, cells[place], {title: cells[at] for title, at in others.items()})
