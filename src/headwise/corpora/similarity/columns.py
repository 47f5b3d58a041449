"""Which columns of a table hold the two sentences and their score. What is ambiguous is asked, not guessed."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from headwise.corpora.io.cell_values import is_missing, is_text, most, number
from headwise.corpora.io.delimited import HEADER_WITHIN, Row
from headwise.corpora.io.first_row import judge_first_row
from headwise.errors import FileError, counted, quote

_STEM = "(sentence|sent|s|text|texto|question|frase|oraci[oó]n|phrase|satz)"
_SENTENCES = (
    re.compile(f"{_STEM}[1a]|first|firstsentence|premise"),
    re.compile(f"{_STEM}[2b]|second|secondsentence|hypothesis"),
)
_PLAIN_SCORE = re.compile(
    "(gold|human|mean|average|avg)?(similarity|relatedness|sim)?(score|rating|label)?|similitud|puntuaci[oó]n"
)
_ABOUT_A_SCORE = re.compile(".*(similarity|relatedness|score).*")
_NOT_THE_SCORE = re.compile(
    r"\b(sd|std|stdev|stddev|dev|deviation|var|variance|se|sem|err|error|ci|min|max|n|num|count|rank|length|len"
    r"|pred|predicted|prediction|model)\b"
)
_ID = re.compile(r".*id|.*index|idx|no?|num(ber)?|row|item|pair|line|year|fold|unnamed\d+")
NAME_THEM = "Name the columns with --columns FIRST,SECOND,SCORE, by header or by number from 1."

_Columns = tuple[int, int, int | None]


@dataclass(frozen=True)
class SimilarityLayout:
    first: int
    second: int
    score: int | None
    start: int
    """The index of the first row of data."""
    width: int
    header: Sequence[str] = ()
    open_ended: bool = False
    """Rows may have more cells than `width`."""
    notes: Sequence[str] = ()

    @property
    def columns(self) -> dict[str, str]:
        places = {"first": self.first, "second": self.second, "score": self.score}
        titles = dict(enumerate(self.header))
        return {role: titles.get(place) or f"column {place + 1}" for role, place in places.items() if place is not None}


def find_layout(
    path: Path, rows: Sequence[Row], chosen: Sequence[str] | None, *, headed: bool = False
) -> SimilarityLayout:
    """`chosen`: the user's columns. `headed`: the first row is the header for certain, as a frame's is."""
    by_number = bool(chosen) and all(name.isdecimal() for name in chosen or ())
    for index, row in enumerate(rows[: 1 if headed else HEADER_WITHIN]):
        notes = _left_out(path, [above for above in rows[:index] if above.filled >= len(row.cells) > 1])
        if chosen and by_number:
            columns = _numbered(path, row.line, chosen, len(row.cells)) if headed or is_header(row) else None
        elif chosen:
            places = _find(path, row, [re.compile(re.escape(_plain(name))) for name in chosen])
            columns = (places[0], places[1], places[2] if places[2:] else None) if places else None
        elif places := _find(path, row, _SENTENCES):
            score = _find_score(path, row, rows[index + 1 :], places)
            columns = places[0], places[1], score
            if score is not None and not _is_named_as_score(row.cells[score]):
                title = quote(row.cells[score])
                notes.append(
                    f"The column {title} of {path} was taken for the score: no other holds numbers. {NAME_THEM}"
                )
        else:
            columns = None
        if columns:
            return SimilarityLayout(*columns, index + 1, len(row.cells), row.cells, notes=notes)
    if chosen and not by_number:
        raise FileError(path, None, f"no header has the columns {', '.join(map(quote, chosen))}", NAME_THEM)
    if headed:
        width = len(rows[0].cells)
        if not all(map(str.isdecimal, rows[0].cells)):
            cause = f"its columns are {quote(', '.join(rows[0].cells), 80)}, and none is known for a sentence"
            raise FileError(path, rows[0].line, cause, NAME_THEM)
        return SimilarityLayout(*_by_content(path, rows, width), 1, width, rows[0].cells)
    start = next((index for index, row in enumerate(rows) if row.filled > 1), 0)  # past any title
    layout = _without_known_header(path, rows[start:], chosen)
    titles = [row for row in rows[:start] if not layout.header and not row.cells[0].startswith("sep=")]
    return replace(layout, start=start + layout.start, notes=[*_left_out(path, titles), *layout.notes])


def is_header(row: Row) -> bool:
    return all(_matches(row, _SENTENCES))


def _without_known_header(path: Path, rows: Sequence[Row], chosen: Sequence[str] | None) -> SimilarityLayout:
    if not chosen and most([len(row.cells) in (7, 9) and _is_sts(row.cells) for row in rows]):
        return SimilarityLayout(5, 6, 4, 0, 7, open_ended=True)
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    first, second, score = _numbered(path, rows[0].line, chosen, width) if chosen else _by_content(path, rows, width)
    has_header, notes = judge_first_row(path, rows, width, (first, second), score)
    return SimilarityLayout(
        first, second, score, int(has_header), width, rows[0].cells if has_header else (), notes=notes
    )


def _left_out(path: Path, rows: Sequence[Row]) -> list[str]:
    if not rows:
        return []
    opening = f"from line {rows[0].line} ({quote(max(rows[0].cells, key=len))})"
    return [f"The text of {path} {opening} was taken for a title above the table: {counted(len(rows), 'row')} in all."]


def _find(path: Path, row: Row, patterns: Sequence[re.Pattern[str]]) -> list[int]:
    """The column that each pattern names. Empty unless the row is a header with all of them."""
    candidates = _matches(row, patterns)
    return [_only(path, row, places) for places in candidates] if all(candidates) else []


def _find_score(path: Path, header: Row, body: Sequence[Row], texts: Sequence[int]) -> int | None:
    """A column that is plainly called the score, or else the only one that can be it."""
    titles = {place: title for place, title in enumerate(header.cells) if place not in texts}
    named = [place for place, title in titles.items() if _is_named_as_score(title)]
    if any(_PLAIN_SCORE.fullmatch(_plain(titles[place])) for place in named):
        # Beside `score`, `score_sd` is no rival. Beside `mean`, only the user knows what either is.
        rivals = [place for place in named if not _denies_score(titles[place])]
        return _only(path, header, rivals if _ABOUT_A_SCORE.fullmatch(_plain(titles[rivals[0]])) else named)
    filled = {
        place: [row.cells[place] for row in body if row.cells[place:] and not is_missing(row.cells[place])]
        for place, title in titles.items()
        if (place or title) and not _ID.fullmatch(_plain(title))  # pandas saves its index first, without a name
    }
    numeric = [place for place, cells in filled.items() if most([number(cell) is not None for cell in cells])]
    if not (candidates := sorted({*named, *numeric})):
        return None
    score = _only(path, header, candidates)
    _check_score(path, header.line, score, titles[score], [] if named else filled[score])
    return score


def _check_score(path: Path, line: int, column: int, title: str, cells: Sequence[str]) -> None:
    if _ID.fullmatch(_plain(title)) or (all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells) > 1):
        raise FileError(path, line, f"its column {column + 1} could hold scores or IDs", NAME_THEM)
    if _denies_score(title):
        way_out = f"{NAME_THEM} Leave out SCORE if there is none."
        raise FileError(path, line, f"the column {quote(title)} may hold something other than the score", way_out)


def _only(path: Path, header: Row, places: Sequence[int]) -> int:
    if len(places) > 1:
        rivals = " and ".join(quote(header.cells[place]) for place in places[:2])
        raise FileError(path, header.line, f"the columns {rivals} could hold the same thing", NAME_THEM)
    return places[0]


def _is_named_as_score(title: str) -> bool:
    name = _plain(title)
    return bool(name and (_PLAIN_SCORE.fullmatch(name) or _ABOUT_A_SCORE.fullmatch(name)))


def _denies_score(title: str) -> bool:
    """As `score_sd` and `predictedScore` do."""
    words = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", title).lower()
    return bool(_NOT_THE_SCORE.search(words)) and not _PLAIN_SCORE.fullmatch(_plain(title))


def _matches(row: Row, patterns: Sequence[re.Pattern[str]]) -> list[list[int]]:
    names = [_plain(cell) for cell in row.cells]
    return [[index for index, name in enumerate(names) if name and pattern.fullmatch(name)] for pattern in patterns]


def _numbered(path: Path, line: int, chosen: Sequence[str], width: int) -> _Columns:
    columns = [int(name) - 1 for name in chosen]
    if not all(0 <= column < width for column in columns):
        raise FileError(path, line, f"the table's columns are numbered 1 to {width}", NAME_THEM)
    return columns[0], columns[1], columns[2] if columns[2:] else None


def _by_content(path: Path, rows: Sequence[Row], width: int) -> _Columns:
    whole = [row.cells for row in rows if len(row.cells) == width]
    columns = list(zip(*(whole[1:] or whole), strict=True))  # the first row may be a header
    texts = [index for index, cells in enumerate(columns) if most([is_text(cell) for cell in cells])]
    numbers = [i for i, cells in enumerate(columns) if i not in texts and not all(map(is_missing, cells))]
    if len(texts) != 2 or len(numbers) > 1:
        cause = f"it has no known header, and {counted(len(texts), 'column')} of text and {len(numbers)} of numbers"
        raise FileError(path, rows[0].line, cause, NAME_THEM)
    for column in numbers:
        title = rows[0].cells[column] if len(rows[0].cells) == width else ""
        _check_score(path, rows[0].line, column, "" if is_missing(title) else title, columns[column])
    return texts[0], texts[1], numbers[0] if numbers else None


def _is_sts(cells: Sequence[str]) -> bool:
    """Genre, file, year, index, score, two sentences, and sometimes their two sources."""
    return cells[3].isdecimal() and number(cells[4]) is not None and is_text(cells[0]) and is_text(cells[1])


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
