"""Which column holds the good sentence and which the bad. Only a header or the user can say: never their order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from headwise.corpora.io.delimited import HEADER_WITHIN, Row
from headwise.corpora.io.first_row import are_lone_words, stands_out
from headwise.corpora.io.tables import Table, header_notes, namesakes, place_of, plain_title
from headwise.corpora.items import ITEM_TITLES
from headwise.corpora.likeness import SENTENCE_END
from headwise.errors import FileError, quote

NAME_THEM = "Name them with --columns GOOD,BAD[,PARADIGM] (in Python, columns=), by header or by number from 1."
_ROLES = ("good", "bad", "paradigm")
_JUDGEMENTS = (("good", "bad"), ("grammatical", "ungrammatical"), ("acceptable", "unacceptable"))
_MULTIBLIMP = ("sen", "wrongsen")
_RUBLIMP = ("sourcesentence", "targetsentence", "pid")
"""Only with its paradigm: a table of translations has the first two as well."""
_SENTENCES = [
    *(
        tuple(form.format(word) for word in words)
        for words in _JUDGEMENTS
        for form in ("{}", "sentence{}", "{}sentence")
    ),
    _MULTIBLIMP,
    _RUBLIMP,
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
class MinimalPairLayout:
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


def find_layout(table: Table, chosen: Sequence[str] | None) -> MinimalPairLayout:
    """`chosen`: the user's columns."""
    by_number = bool(chosen) and all(name.isdecimal() for name in chosen or ())
    for index, row in enumerate(table.rows[: 1 if table.headed else HEADER_WITHIN]):
        if chosen and by_number:
            places = _numbered(table, row, chosen) if table.headed or is_header(row) else {}
        else:
            places = _chosen(table, row, chosen) if chosen else _known(table, row)
        if places:
            places = _with_optional(table, row, places)
            return MinimalPairLayout(
                places, index + 1, len(row.cells), row.cells, header_notes(table, index, places.values())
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


def _known(table: Table, row: Row) -> dict[str, int]:
    if not (candidates := _known_sentences(row)):
        return {}
    if len(candidates) > 1:
        rivals = " and ".join(quote(row.cells[namesakes(row, titles[0])[0]]) for titles in candidates[:2])
        raise FileError(table.path, row.line, f"the columns {rivals} could hold the same thing", NAME_THEM)
    for title in candidates[0]:
        if len(places := namesakes(row, title)) > 1:
            raise FileError(table.path, row.line, f"two columns are called {quote(row.cells[places[0]])}", NAME_THEM)
    return _chosen(table, row, candidates[0])


def _chosen(table: Table, row: Row, titles: Sequence[str]) -> dict[str, int]:
    if not all(namesakes(row, title) for title in titles):
        return {}
    return {role: place_of(table, row, title) or 0 for role, title in zip(_ROLES, titles, strict=False)}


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


def _without_known_header(table: Table, chosen: Sequence[str]) -> MinimalPairLayout:
    """Lone words above sentences are a header. Any other first row has to look like the pairs below it."""
    top, *rest = table.rows
    places = _numbered(table, top, chosen)
    good, bad = places["good"], places["bad"]
    titles = top.cells[good], top.cells[bad]
    below = [(row.cells[good], row.cells[bad]) for row in rest if len(row.cells) == len(top.cells)]
    quoted = " and ".join(map(quote, titles))
    if are_lone_words(titles, [sentence for sentence, _ in below]):
        note = f"Line {top.line} of {table.path} ({quoted}) was taken for a header."
        return MinimalPairLayout(places, 1, len(top.cells), top.cells, [note])
    if stands_out(titles, below):
        way_out = "If they are a header, give them as --columns. If not, put a header above them, with good and bad."
        raise FileError(table.path, top.line, f"{quoted} could be a header or a pair", way_out)
    if any(map(SENTENCE_END.search, titles)):
        return MinimalPairLayout(places, 0, len(top.cells))
    note = f"Line {top.line} of {table.path} ({quoted}) was taken for a pair. If it is a header, name it in --columns."
    return MinimalPairLayout(places, 0, len(top.cells), notes=[note])
