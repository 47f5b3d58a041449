"""Which column holds the good sentence and which the bad. Only a header or the user can say: never their order."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from headwise.corpora.cell_values import most
from headwise.corpora.delimited import HEADER_WITHIN, Row
from headwise.corpora.items import ITEM_TITLES
from headwise.corpora.tables import Table, place_of, plain_title
from headwise.errors import FileError, quote

NAME_THEM = "Name them with --columns GOOD,BAD[,PARADIGM] (in Python, columns=), by header or by number from 1."
_ROLES = ("good", "bad", "paradigm")
_JUDGEMENTS = (("good", "bad"), ("grammatical", "ungrammatical"), ("acceptable", "unacceptable"))
_MULTIBLIMP = ("sen", "wrongsen")
_SENTENCES = [
    *(
        tuple(form.format(word) for word in words)
        for words in _JUDGEMENTS
        for form in ("{}", "sentence{}", "{}sentence")
    ),
    _MULTIBLIMP,
]
_OPTIONAL = {
    "id": ("pair",),
    "item": ITEM_TITLES,
    "paradigm": ("paradigm",),
    "phenomenon": ("phenomenon", "linguisticsterm"),
    "distance": ("distance",),
    # MultiBLiMP's own `attractors` lists every noun in between, whatever its number.
    "attractors": ("numincongruentattractors", "attractors"),
}


@dataclass(frozen=True)
class Layout:
    places: Mapping[str, int]
    """The column of each role that the table has."""
    start: int
    """The index of the first row of data."""
    width: int
    header: Sequence[str] = ()
    notes: Sequence[str] = ()

    @property
    def columns(self) -> dict[str, str]:
        titles = dict(enumerate(self.header))
        return {role: titles.get(place) or f"column {place + 1}" for role, place in self.places.items()}


def is_header(row: Row) -> bool:
    return bool(_known_sentences(row))


def find_layout(table: Table, chosen: Sequence[str] | None) -> Layout:
    """`chosen`: the user's columns."""
    by_number = bool(chosen) and all(name.isdecimal() for name in chosen or ())
    for index, row in enumerate(table.rows[: 1 if table.headed else HEADER_WITHIN]):
        if chosen and by_number:
            places = _numbered(table, row, chosen) if table.headed or is_header(row) else {}
        else:
            places = _named(table, row, [tuple(map(plain_title, chosen))] if chosen else _known_sentences(row))
        if places:
            above = sum(title.filled > 1 for title in table.rows[:index])
            note = f"{above} row(s) above the header of {table.path} were taken for a title, and left out."
            return Layout(
                _with_optional(table, row, places), index + 1, len(row.cells), row.cells, [note] * bool(above)
            )
    if chosen and by_number:
        return _without_known_header(table, chosen)
    if chosen:
        raise FileError(table.path, None, f"no header has the columns {', '.join(map(quote, chosen))}", NAME_THEM)
    top = table.rows[0]
    cause = f"it has no header that says which sentence is the good one: it begins {quote(', '.join(top.cells), 80)}"
    raise FileError(table.path, top.line, cause, f"Call the columns good and bad. Or: {NAME_THEM}")


def _known_sentences(row: Row) -> list[tuple[str, ...]]:
    names = set(map(plain_title, row.cells))
    return [titles for titles in _SENTENCES if names.issuperset(titles)]


def _named(table: Table, row: Row, candidates: Sequence[Sequence[str]]) -> dict[str, int]:
    if len(candidates) > 1:
        rivals = " and ".join(quote(row.cells[place_of(table, row, titles[0]) or 0]) for titles in candidates[:2])
        raise FileError(table.path, row.line, f"the columns {rivals} could hold the same thing", NAME_THEM)
    if not candidates or not set(candidates[0]) <= set(map(plain_title, row.cells)):
        return {}
    return {role: place_of(table, row, title) or 0 for role, title in zip(_ROLES, candidates[0], strict=False)}


def _with_optional(table: Table, header: Row, places: Mapping[str, int]) -> dict[str, int]:
    names, optional = set(map(plain_title, header.cells)), dict(_OPTIONAL)
    if "linguisticsterm" in names:  # BLiMP. Anywhere else a UID would name a row.
        optional["paradigm"] = ("uid",)
    if names.issuperset(_MULTIBLIMP):
        optional |= {"paradigm": ("phenomenon",), "language": ("lang",)}
    completed = dict(places)
    for role, titles in optional.items():
        place = next((place_of(table, header, title) for title in titles if title in names), None)
        if place is not None and place not in (places["good"], places["bad"]):
            completed.setdefault(role, place)
    return completed


def _numbered(table: Table, row: Row, chosen: Sequence[str]) -> dict[str, int]:
    if not all(len(number) < 10 and 1 <= int(number) <= len(row.cells) for number in chosen):
        raise FileError(table.path, row.line, f"the table's columns are numbered 1 to {len(row.cells)}", NAME_THEM)
    return {role: int(number) - 1 for role, number in zip(_ROLES, chosen, strict=False)}


def _without_known_header(table: Table, chosen: Sequence[str]) -> Layout:
    """Lone words above sentences are a header. The user is told how the first row was read, either way."""
    top, *rest = table.rows
    places = _numbered(table, top, chosen)
    titles = [top.cells[places[role]] for role in ("good", "bad")]
    below = [row.cells[places["good"]] for row in rest if len(row.cells) == len(top.cells)]
    where = f"Line {top.line} of {table.path} ({', '.join(map(quote, titles))})"
    if all(re.fullmatch(r"[\w-]+", title) for title in titles) and most([" " in cell for cell in below]):
        note = f"{where} was taken for a header. If it is a pair, put a header above it, with good and bad."
        return Layout(places, 1, len(top.cells), top.cells, [note])
    note = f"{where} was taken for a pair. If it is a header, give its names as --columns."
    return Layout(places, 0, len(top.cells), notes=[note])
