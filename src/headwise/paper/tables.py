"""A result's long tables → wide ones, with a row for each thing and its measures side by side.

Each of `tables` in a `paper.toml` has a `name`, a `caption`, and `columns` by their headers. It may also have

- `rows` and `without`: the values of a column that are kept or left out. `$signal` is that setting or fact.
- `mask`: whether each row is kept, which a study's module `paper` may work out
- `when`: an expression that must hold; `least_count`: the setting with the least `count` (or `counted`) of a row
- `by`: the columns that tell the rows apart; `largest`: the column whose size orders them; `most`: of them
- `words`: how values are printed; `digits`
- `bold`: what bold type means; `intervals`: what the brackets hold, if not uncorrected 95% intervals

A column is the name of a value, of a layer and a head, or of a value and its interval's ends. Or it has those as
`of`, with the other fields of `Column`.
"""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from headwise.paper.latex import MOST_ROWS, as_float, escape, evaluator, filled, worded
from headwise.paper.provenance import title_of
from headwise.report.wording import counted, fixed
from headwise.results.record import Record
from headwise.stats import ENOUGH_SENTENCES
from headwise.stats.verdicts import CLEAR, Verdict

_COLUMN, _PAGE = 52, 116
"""The characters of a table's type that fit across them."""
_BETWEEN = 2
_LEAST_HEADER, _LEAST_TEXT = 9, 24
"""Headers and cells of text are not broken into lines shorter than so many characters."""
_MISSING = "–"
_INTERVALS = r"Brackets hold 95\% intervals, not corrected for multiple tests."


@dataclass(frozen=True)
class Column:
    of: str
    table: str = ""
    """Another table than the one that gives the rows."""
    where: Mapping[str, Any] = field(default_factory=dict)
    """Picks one of the rows with the same `by`."""
    each: str = ""
    """It is repeated for each value of this column, which takes the place of `{}` in its header."""
    capital: bool = True
    """Whether its header gets a capital. One that begins with a user's name for something does not."""
    unit: str = ""
    """What the values of `each` count."""
    digits: int | None = None
    times: float = 1
    bold: str = ""
    """The column with its verdict."""
    by_margin: bool = False
    """That verdict is against a margin. `below` then says that the margin is out of reach, which is not set in bold."""
    items: str = ""
    """The column that counts what was resampled. Too few get no interval."""
    corpus: bool = False
    """Its values are names of corpora."""
    worded: bool = False
    """Its values are labels, whose underscores stand for spaces."""
    several: bool = False
    """Its values are lists with spaces between their items."""
    words: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class TableCell:
    text: str
    interval: str = ""
    is_number: bool = False
    is_bold: bool = False
    has_too_few: bool = False

    @property
    def width(self) -> int:
        """An interval is in smaller type, and half of it is narrow signs."""
        return len(self.text) + round(0.8 * len(self.interval))


@dataclass(frozen=True)
class SetColumn:
    header: str
    cells: list[TableCell]

    @property
    def is_numeric(self) -> bool:
        return any(cell.is_number for cell in self.cells)

    @property
    def width(self) -> int:
        least = max([min(len(self.header), _LEAST_HEADER), len(self.header) // 3, *map(len, self.header.split())])
        return max(least, *(cell.width for cell in self.cells))


def floats(
    record: Record, declared: Mapping[str, Any], values: Mapping[str, Any], hidden: set[str], context: str
) -> Iterator[str]:
    """Nothing for a table without rows, and several where the page is too narrow for all columns."""
    if declared["name"] not in record.tables or not evaluator(declared.get("when", "true"))(**values):
        return
    table = _chosen_rows(record.tables[declared["name"]], declared, values, hidden)
    rows = table.drop_duplicates(declared["by"]) if "by" in declared else table
    if rows.empty:
        return
    most = declared.get("most", MOST_ROWS)
    columns = [
        made
        for header, column in declared["columns"].items()
        for made in _set_columns(header, column, record, declared, table, rows[:most])
        if any(cell.text != _MISSING for cell in made.cells)
    ]
    label = f"tab:{record.study}-{declared.get('label', declared['name'])}".replace("_", "-")
    n_names = next((at for at, column in enumerate(columns) if column.is_numeric), 1)
    parts = _within_the_page(columns, len(declared.get("by", ())) or n_names or 1)
    for number, part in enumerate(parts, 1):
        sentences = [filled(declared["caption"], values), *_notes(part, declared)]
        if len(rows) > most:
            sentences.append(f"The first {most} of {len(rows):,} rows are shown.")
        if parts[1:]:
            sentences.append(f"This is part {number} of {len(parts)}.")
        kind = "table" if _width(part) <= _COLUMN else "table*"
        caption = " ".join(" ".join([*sentences, escape(context)]).split())
        yield as_float(kind, _tabular(part), caption, f"{label}-{number}" if parts[1:] else label)


def _chosen_rows(
    table: pd.DataFrame, declared: Mapping[str, Any], values: Mapping[str, Any], hidden: set[str]
) -> pd.DataFrame:
    if "mask" in declared:
        table = table[declared["mask"]]
    for column, allowed in declared.get("rows", {}).items():
        table = table[table[column].isin([values[x[1:]] if str(x).startswith("$") else x for x in allowed])]
    for column, unwanted in declared.get("without", {}).items():
        table = table[~table[column].isin(unwanted)]
    if least := declared.get("least_count"):
        table = table[table[declared.get("counted", "count")] >= values[least]]
    if size := declared.get("largest"):
        table = table.dropna(subset=size).sort_values(size, key=lambda values: -values.abs(), kind="stable")
    return table[~table.filter(["relation", "part"]).isin(hidden).any(axis=1)]


def _set_columns(
    header: str,
    given: str | Mapping[str, Any],
    record: Record,
    declared: Mapping[str, Any],
    table: pd.DataFrame,
    rows: pd.DataFrame,
) -> Iterator[SetColumn]:
    column = Column(given) if isinstance(given, str) else Column(**given)
    if column.digits is None:
        column = replace(column, digits=declared.get("digits", 1))
    source = record.tables.get(column.table, pd.DataFrame()) if column.table else table
    if not {*column.of.split(), *column.where} <= set(source):  # an earlier release, or other settings
        return
    for name, wanted in column.where.items():
        source = source[source[name] == wanted]
    words = {**declared.get("words", {}), **column.words}
    groups = source.groupby(column.each, sort=False) if column.each else [("", source)]
    for value, group in groups:
        if "by" in declared:
            keys = [key for key in declared["by"] if key in group]
            by_key = {tuple(row[key] for key in keys): row for row in reversed(group.to_dict("records"))}
            found = [by_key.get(tuple(row[key] for key in keys)) for row in rows.to_dict("records")]
        else:
            found = list(rows.to_dict("records"))
        title = header
        if column.each:
            name = counted(int(str(value)), column.unit) if column.unit else words.get(str(value), worded(value))
            title = header.replace("{}", name)
        if column.capital:
            title = title[:1].upper() + title[1:]
        yield SetColumn(title, [_cell(row, column, words) if row else TableCell(_MISSING) for row in found])


def _cell(row: Mapping[Any, Any], column: Column, words: Mapping[str, str]) -> TableCell:
    first, *others = (row[name] for name in column.of.split())
    if pd.isna(first) or first == "":
        return TableCell(_MISSING)
    if len(others) == 1:
        return TableCell(f"{first}-{others[0]}" if first else "none")
    if isinstance(first, bool):
        return TableCell("yes" if first else "no")
    if isinstance(first, int):
        return TableCell(f"{first:,}", is_number=True)
    if not isinstance(first, float):
        return TableCell(words.get(first) or _in_words(str(first), column))
    value, *ends = (fixed(column.times * number, column.digits or 0) for number in (first, *others))
    has_interval = bool(others) and not pd.isna(others[0])
    has_too_few = has_interval and row.get(column.items, ENOUGH_SENTENCES) < ENOUGH_SENTENCES
    interval = f"[{ends[0]}, {ends[1]}]" if has_interval and not has_too_few else ""
    is_bold = row.get(column.bold) in ([Verdict.ABOVE] if column.by_margin else CLEAR)
    return TableCell(value, interval, is_number=True, is_bold=is_bold, has_too_few=has_too_few)


def _in_words(text: str, column: Column) -> str:
    if column.corpus:
        return title_of(text)
    if column.several:
        return ", ".join(text.split())
    return worded(text) if column.worded else text


def _notes(columns: Sequence[SetColumn], declared: Mapping[str, Any]) -> Iterator[str]:
    cells = [cell for column in columns for cell in column.cells]
    if any(cell.interval for cell in cells):
        yield declared.get("intervals", _INTERVALS)
    if any(cell.has_too_few for cell in cells):
        yield f"A value that rests on fewer than {ENOUGH_SENTENCES} items has no interval."
    if any(cell.is_bold for cell in cells):
        yield declared["bold"]
    if any(cell.text == _MISSING for cell in cells):
        yield "A dash stands where there is no value."


def _width(columns: Sequence[SetColumn]) -> int:
    return sum(column.width + _BETWEEN for column in columns)


def _least_width(columns: Sequence[SetColumn]) -> int:
    return sum((x.width if x.is_numeric else min(x.width, _LEAST_TEXT)) + _BETWEEN for x in columns)


def _within_the_page(columns: list[SetColumn], n_keys: int) -> list[list[SetColumn]]:
    """Each part repeats the columns that name the rows."""
    keys, parts = columns[:n_keys], [columns[: n_keys + 1]]
    for column in columns[n_keys + 1 :]:
        if _least_width([*parts[-1], column]) > _PAGE:
            parts.append(list(keys))
        parts[-1].append(column)
    return parts


def _tabular(columns: Sequence[SetColumn]) -> str:
    widths = [column.width for column in columns]
    texts = [at for at, column in enumerate(columns) if not column.is_numeric]
    for _ in range(_width(columns) - _PAGE):
        if texts and widths[widest := max(texts, key=widths.__getitem__)] > _LEAST_TEXT:
            widths[widest] -= 1
    sides = ["r" if column.is_numeric else "l" for column in columns]
    set_columns = [
        [_lines(column.header, width, side, "b"), *(_set_cell(cell, width, side) for cell in column.cells)]
        for column, width, side in zip(columns, widths, sides, strict=True)
    ]
    header, *rows = (_unmistakable(" & ".join(row)) + r" \\" for row in zip(*set_columns, strict=True))
    lines = [
        r"\footnotesize\setlength{\tabcolsep}{4pt}",
        # The widths are estimates, and another paper has another font.
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{@{{}}{''.join(sides)}@{{}}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}}",
    ]
    return "\n".join(lines)


def _set_cell(cell: TableCell, width: int, side: str) -> str:
    text = escape(cell.text) if cell.is_number else _lines(cell.text, width, side, "t")
    if cell.is_bold:
        text = rf"\textbf{{{text}}}"
    return text + (rf" {{\scriptsize {escape(cell.interval)}}}" if cell.interval else "")


def _lines(text: str, width: int, side: str, anchor: str) -> str:
    lines = [escape(line) for line in textwrap.wrap(text, width)]
    if len(lines) < 2:
        return "".join(lines)
    body = r" \\ ".join(map(_unmistakable, lines))
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{body}\end{{tabular}}"


def _unmistakable(line: str) -> str:
    """After the end of a row or a rule, LaTeX would read these as its options."""
    return "{}" + line if line.lstrip().startswith(("[", "*")) else line
