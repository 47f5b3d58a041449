"""Which columns of a table hold the two sentences and their score. What is ambiguous is asked, not guessed."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from headwise.corpora.delimited import HEADER_WITHIN, Row
from headwise.errors import FileError, quote

_STEM = "(sentence|sent|s|text|texto|question|frase|oraci[oó]n|phrase|satz)"
_NAMES = (
    re.compile(f"{_STEM}[1a]|first|firstsentence|premise"),
    re.compile(f"{_STEM}[2b]|second|secondsentence|hypothesis"),
    re.compile(".*(similarity|relatedness|score).*|gold|label|sim|similitud|puntuaci[oó]n"),
)
_ID = re.compile(r".*id|.*index|idx|no?|num(ber)?")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
_MISSING = ("", "-", "_", "na", "n/a", "#n/a", "nan", "null", "none")
NAME_THEM = "Name the columns with --columns FIRST,SECOND,SCORE, by header or by number from 1."


@dataclass(frozen=True)
class Layout:
    first: int
    second: int
    score: int | None
    start: int
    """The index of the first row of data."""
    width: int
    open_ended: bool = False
    """Rows may have more cells than `width`."""


def number(cell: str) -> float | None:
    """With a decimal point or a decimal comma."""
    text = cell.replace("−", "-")
    value = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.inf
    return value if math.isfinite(value) else None


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def find_layout(path: Path, rows: Sequence[Row], named: Sequence[str] | None) -> Layout:
    by_number = bool(named) and all(name.isdecimal() for name in named or ())
    for index, row in enumerate(rows[:HEADER_WITHIN]):
        if named and by_number:
            if is_header(row):
                return Layout(*_numbered(path, row.line, named, len(row.cells)), index + 1, len(row.cells))
        elif columns := from_header(path, row, named):
            return Layout(*columns, index + 1, len(row.cells))
    if named and not by_number:
        raise FileError(path, None, f"no header has the columns {', '.join(map(quote, named))}", NAME_THEM)

    start = next((index for index, row in enumerate(rows) if row.filled > 1), 0)  # past any title
    body = rows[start:]
    if not named and _most([len(row.cells) in (7, 9) and _is_sts(row.cells) for row in body]):
        return Layout(5, 6, 4, start, 7, open_ended=True)
    width = Counter(len(row.cells) for row in body).most_common(1)[0][0]
    first, second, score = _numbered(path, body[0].line, named, width) if named else _by_content(path, body, width)
    return Layout(first, second, score, start + _opens_with_header(body, width, (first, second), score), width)


def _opens_with_header(rows: Sequence[Row], width: int, texts: tuple[int, int], score: int | None) -> bool:
    """An unknown header has a word where the scores will stand, or lone words above sentences."""
    top, *rest = (row.cells for row in rows)
    if len(top) != width or not rest:
        return False
    if score is not None and not is_missing(top[score]) and not any(map(str.isdigit, top[score])):
        return True
    names = all(re.fullmatch(r"\w+", top[column]) for column in texts)
    numbered = score is None or top == [str(column) for column in range(width)] or _is_text(top[score])
    return names and numbered and _most([len(cells) == width and " " in cells[texts[0]] for cells in rest])


def is_header(row: Row) -> bool:
    return all(_matches(row, _NAMES[:2]))


def from_header(path: Path, row: Row, named: Sequence[str] | None) -> tuple[int, int, int | None] | None:
    """The columns, if this row is a header."""
    found = _matches(row, [re.compile(re.escape(_plain(name))) for name in named] if named else _NAMES)
    if not all(found if named else found[:2]):
        return None
    for matches in found:
        if len(matches) > 1:
            rivals = " and ".join(quote(row.cells[index]) for index in matches[:2])
            raise FileError(path, row.line, f"the columns {rivals} could hold the same thing", NAME_THEM)
    return found[0][0], found[1][0], found[2][0] if found[2:] and found[2] else None


def _matches(row: Row, patterns: Sequence[re.Pattern[str]]) -> list[list[int]]:
    names = [_plain(cell) for cell in row.cells]
    return [[index for index, name in enumerate(names) if name and pattern.fullmatch(name)] for pattern in patterns]


def _numbered(path: Path, line: int, named: Sequence[str], width: int) -> tuple[int, int, int | None]:
    columns = [int(name) - 1 for name in named]
    if not all(0 <= column < width for column in columns):
        raise FileError(path, line, f"the table's columns are numbered 1 to {width}", NAME_THEM)
    return columns[0], columns[1], columns[2] if columns[2:] else None


def _by_content(path: Path, rows: Sequence[Row], width: int) -> tuple[int, int, int | None]:
    whole = [row.cells for row in rows if len(row.cells) == width]
    columns = list(zip(*(whole[1:] or whole), strict=True))  # the first row may be a header
    texts = [index for index, cells in enumerate(columns) if _most([_is_text(cell) for cell in cells])]
    numbers = [i for i, cells in enumerate(columns) if i not in texts and not all(map(is_missing, cells))]
    if len(texts) != 2 or len(numbers) > 1:
        cause = f"it has no known header, and {len(texts)} column(s) of text and {len(numbers)} of numbers"
        raise FileError(path, rows[0].line, cause, NAME_THEM)
    for column in numbers:
        cells, title = columns[column], _plain(rows[0].cells[column]) if len(rows[0].cells) == width else ""
        if _ID.fullmatch(title) or (all(cell.isdecimal() for cell in cells) and len(set(cells)) == len(cells) > 1):
            raise FileError(path, rows[0].line, f"its column {column + 1} could hold scores or IDs", NAME_THEM)
    return texts[0], texts[1], numbers[0] if numbers else None


def _is_sts(cells: Sequence[str]) -> bool:
    """Genre, file, year, index, score, two sentences, and sometimes their two sources."""
    return cells[3].isdecimal() and number(cells[4]) is not None and _is_text(cells[0]) and _is_text(cells[1])


def _is_text(cell: str) -> bool:
    return number(cell) is None and not is_missing(cell)


def _most(flags: Sequence[bool]) -> bool:
    return 2 * sum(flags) > len(flags)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
