"""A table's rows as minimal pairs: a pair in each row, or as in CLAMS a sentence in each, marked True or False."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from headwise.cells import unguard
from headwise.corpora.cell_values import NESTED, is_missing, most, number
from headwise.corpora.corpus import Invalid, Skipped
from headwise.corpora.items import item_name
from headwise.corpora.minimal_pairs.columns import Layout
from headwise.corpora.minimal_pairs.pair import IDENTICAL, MinimalPair, minimal_pair
from headwise.corpora.tables import Table
from headwise.corpora.text import is_encodable, nfc
from headwise.errors import quote

Entry = tuple[str, MinimalPair | Skipped]
"""A record with its paradigm, which a skipped one does not hold."""
_COUNTS = ("distance", "attractors")
_MARKS = ("true", "false")


def is_marked(table: Table) -> bool:
    return not table.headed and most([len(row.cells) > 1 and row.cells[0].lower() in _MARKS for row in table.rows])


def marked_pairs(table: Table, name: str) -> Iterator[Entry]:
    """`name`: the file's, which is the paradigm."""
    rows, position, count = table.rows, 0, 0
    while position < len(rows):
        count += 1
        two = [row.cells for row in rows[position : position + 2]]
        pair_id, line = f"{name}:{count}", rows[position].line
        if tuple(cells[0].lower() for cells in two) == _MARKS and all(
            cells[1:] and not any(cells[2:]) for cells in two
        ):
            yield name, _pair(pair_id, table.path, line, {"good": two[0][1], "bad": two[1][1]}, name)
            position += 2
        else:
            cause = "a pair needs a line with True and a sentence, and then one with False and a sentence"
            yield name, Invalid(pair_id, table.path, line, cause)
            position += 1


def row_pairs(table: Table, layout: Layout | None, name: str) -> Iterator[Entry]:
    """`name`: the file's, which is the paradigm of a row that names none. No layout: the table has only faults."""
    lines: list[tuple[int, list[str] | str]] = [*table.faults]
    lines += [(row.line, row.cells) for row in table.rows[layout.start :]] if layout else []
    for count, (line, cells) in enumerate(sorted(lines, key=lambda entry: entry[0]), 1):
        pair_id = f"{name}:{count}"
        if isinstance(cells, str) or layout is None:
            yield name, Invalid(pair_id, table.path, line, str(cells))
        elif fault := _misshapen(cells, layout):
            yield name, Invalid(pair_id, table.path, line, fault)
        else:
            fields = {role: unguard(cells[place]) for role, place in layout.places.items()}
            paradigm = " ".join(filter(None, (fields.get("language"), fields.get("paradigm")))) or name
            yield paradigm, _pair(fields.get("id") or pair_id, table.path, line, fields, paradigm)


def _misshapen(cells: Sequence[str], layout: Layout) -> str:
    if len(cells) <= max(layout.places.values()) or any(cells[layout.width :]):
        return f"the row has {len(cells)} cell(s) and the table {layout.width}"
    return "the row repeats the header" if cells == layout.header else ""


def _pair(pair_id: str, path: Path, line: int, fields: Mapping[str, str], paradigm: str) -> MinimalPair | Skipped:
    good, bad = fields["good"], fields["bad"]
    if fault := _fault(fields):
        return Invalid(pair_id, path, line, fault)
    if nfc(good).split() == nfc(bad).split():
        return Skipped(pair_id, path, line, IDENTICAL)
    # MultiBLiMP's distance is negative where the verb comes first.
    distance, attractors = (None if (n := number(fields.get(role, ""))) is None else abs(int(n)) for role in _COUNTS)
    phenomenon, item = fields.get("phenomenon", ""), item_name(fields.get("item", ""))
    return minimal_pair(pair_id, path, line, good, bad, paradigm, phenomenon, distance, attractors, item)


def _fault(fields: Mapping[str, str]) -> str:
    sentences = fields["good"], fields["bad"]
    if not all(sentences):
        return "a sentence is empty or missing"
    if NESTED in sentences:
        return "a sentence is a list or an object, not text"
    if all(text.lower() in _MARKS or number(text) is not None for text in sentences):
        return f"its sentences are {' and '.join(map(quote, sentences))}, which look like labels or scores"
    if not is_encodable("".join(fields.values())):
        return "a cell holds a null or half of a surrogate pair"
    for role in _COUNTS:
        cell = fields.get(role, "")
        if not (is_missing(cell) or re.fullmatch(r"-?[0-9]{1,6}([.,]0+)?", cell)):
            return f"the column {role} holds {quote(cell)}, not a whole number"
    return ""
