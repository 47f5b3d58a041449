"""Rows from a table saved as text, whatever its separator and its way with quotation marks."""

import csv
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path

from headwise.corpora.io.limits import MAX_DOCUMENT_BYTES
from headwise.errors import FileError

# Commas come last, since sentences and decimals hold them too.
_SEPARATORS = "\t;,"
_SNIFFED_ROWS = 200
HEADER_WITHIN = 10


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: list[str]
    """Without the white space around them."""

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def read_rows(path: Path, lines: Sequence[str], is_header: Callable[[Row], bool]) -> list[Row]:
    """The rows that hold anything."""
    separator = _separator(lines, is_header)
    if separator is None:
        cause = "this is not a table: most lines have no tab, semicolon or comma"
        raise FileError(path, None, cause, "Save it as CSV, TSV or JSONL, with a record on each line.")
    literal = [row for number, line in enumerate(lines, 1) if (row := _row(number, line.split(separator))).filled]
    regular = len({len(row.cells) for row in literal if row.filled > 1}) == 1
    if not _quoted_throughout(separator, lines) and (regular or separator == "\t"):
        return literal
    quoted = [row for row in _quoted_rows(path, lines, separator) if row.filled]
    # Two stray marks can pair up across lines, and would swallow the rows between them.
    swallowed = regular and sum(row.filled > 1 for row in quoted) < sum(row.filled > 1 for row in literal)
    return literal if swallowed else quoted


def _row(line: int, cells: list[str]) -> Row:
    return Row(line, [cell.strip() for cell in cells])


def _separator(lines: Sequence[str], is_header: Callable[[Row], bool]) -> str | None:
    """The one that makes a known header, or else the first that nearly every line holds."""
    sample = list(islice((line for line in lines if line.strip()), _SNIFFED_ROWS))
    for line, separator in product(sample[:HEADER_WITHIN], _SEPARATORS):
        if is_header(_row(0, line.split(separator))):
            return separator
    unquoted = re.sub(r'"[^"]*"', "x", "\n".join(sample)).split("\n")
    if 2 * sum("\t" in line for line in sample) > len(sample):
        return "\t"
    semicolons, commas = (sum(separator in line for line in unquoted) for separator in ";,")
    if 2 * semicolons > len(unquoted) and semicolons >= 0.9 * (commas - 1):  # a title may hold a comma
        return ";"
    return "," if 2 * commas >= len(unquoted) else None


def _quoted_throughout(separator: str, lines: Sequence[str]) -> bool:
    """Whether every quotation mark stands where a CSV writer would put one. STS-B's do not."""
    field = rf'(?<![^{separator}\n]) *"(?:[^"]++|"")*+"(?![^{separator}\n])'
    return '"' not in re.sub(field, "", "\n".join(lines))


def _quoted_rows(path: Path, lines: Sequence[str], separator: str) -> list[Row]:
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, strict=True, skipinitialspace=True)
    rows, start = [], 1
    usual_limit = csv.field_size_limit(MAX_DOCUMENT_BYTES)  # of the whole process, so it is put back
    try:
        for cells in reader:
            rows.append(_row(start, cells))
            start = reader.line_num + 1
    except csv.Error as error:
        way_out = 'Put such a sentence in quotation marks, with "" for each of its own, or save the table with tabs.'
        raise FileError(path, start, "a quotation mark does not close at the end of its cell", way_out) from error
    finally:
        csv.field_size_limit(usual_limit)
    return rows
