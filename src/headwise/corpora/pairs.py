"""Sentence pairs with their similarity: STS-B, SICK, and users' own CSV, TSV and JSONL."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from headwise.corpora.corpus import Corpus, Invalid, Sentence, gather
from headwise.corpora.delimited import Row, read_rows
from headwise.corpora.files import find_files, full_name
from headwise.corpora.pair_columns import NAME_THEM, find_layout, from_header, is_header, is_missing, number
from headwise.corpora.text import is_encodable, read_lines
from headwise.errors import FileError, HeadwiseError, quote
from headwise.paths import StrPath


@dataclass(frozen=True, slots=True)
class Pair(Sentence):
    """Its `id` is its number in the file, and its `words` are both sentences', the same in either order."""

    unit: ClassVar[str] = "pair"
    first: str
    second: str
    score: float | None


Pairs = Corpus[Pair]


def load_pairs(
    path: StrPath | Sequence[StrPath],
    *,
    columns: Sequence[str | int] | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
    limit: int | None = None,
) -> Pairs:
    """Read and check sentence pairs. A missing score is None.

    Args:
        columns: those of the first sentence, the second and, if there is one, the score; by header or by
            number from 1. Needed only where the table is ambiguous.

    The other arguments are those of `load_treebank`.
    """
    named = None if columns is None else [str(column).strip() for column in columns]
    if named is not None and (isinstance(columns, str) or not 2 <= len(set(named)) == len(named) <= 3):
        raise HeadwiseError(f"Two or three different columns are needed, not {quote(','.join(named))}. {NAME_THEM}")
    files = find_files(path, (".csv", ".tsv", ".jsonl"))
    records = (record for file in files for record in _read(file, encoding, named))
    return gather(records, files, skip_invalid=skip_invalid, limit=limit, unit=Pair.unit, name=full_name(path))


def scored(pairs: Pairs) -> Pairs:
    """The pairs that have a score, with the others listed as skipped."""
    scores = {pair.score for pair in pairs.sentences} - {None}
    if len(scores) < 2:
        cause = "all its pairs have the same score" if scores else "it has no scores"
        way_out = f"GLUE withholds those of its test file; STS-B's original sts-test.csv has them. {NAME_THEM}"
        raise FileError(pairs.sentences[0].path, None, cause, way_out)
    return pairs.without({i: "it has no score" for i, pair in enumerate(pairs.sentences) if pair.score is None})


def _read(path: Path, encoding: str | None, named: list[str] | None) -> Iterator[Pair | Invalid]:
    lines = [line for _, line in read_lines(path, encoding, whole=True)]
    opening = next((line.strip() for line in lines if line.strip()), "")
    if not opening:
        return
    if opening in ("[", "{") or opening.startswith("[{"):
        raise FileError(path, None, "this is one JSON document", "Save it as JSONL, with a pair on each line.")
    is_json = opening.startswith("{") and opening.endswith("}")
    rows = _json_rows(path, lines, named) if is_json else _table_rows(path, lines, named)
    for index, (line, cells) in enumerate(rows, 1):
        fault = cells if isinstance(cells, str) else _fault(*cells)
        if fault or isinstance(cells, str):
            yield Invalid(str(index), path, line, fault)
        else:
            first, second, score = cells
            yield Pair(
                str(index), path, line, tuple(" ".join(sorted([first, second])).split()), first, second, number(score)
            )


def _fault(first: str, second: str, score: str) -> str:
    if not first or not second:
        return "a sentence is empty"
    if not is_encodable(first + second):
        return "a sentence holds a null or half of a surrogate pair"
    return "" if is_missing(score) or number(score) is not None else f"the score is {quote(score)}, not a number"


def _table_rows(path: Path, lines: list[str], named: list[str] | None) -> Iterator[tuple[int, list[str] | str]]:
    """Each line's number with its two sentences and score, or with what is wrong with it."""
    if not (rows := read_rows(path, lines, is_header)):
        return
    layout = find_layout(path, rows, named)
    for row in rows[layout.start :]:
        cells = row.cells
        if len(cells) < layout.width or (any(cells[layout.width :]) and not layout.open_ended):
            yield row.line, f"the row has {len(cells)} cell(s) and the table {layout.width}"
        else:
            score = "" if layout.score is None else cells[layout.score]
            yield row.line, [cells[layout.first], cells[layout.second], score]


def _json_rows(path: Path, lines: list[str], named: list[str] | None) -> Iterator[tuple[int, list[str] | str]]:
    seen = False
    for line, text in enumerate(lines, 1):
        if not text.strip():
            continue
        try:
            keys, values = zip(*json.loads(text).items(), strict=True)
        except (ValueError, AttributeError, RecursionError):
            yield line, "the line is not a JSON object"
            continue
        columns = from_header(path, Row(line, list(keys)), named)
        if columns is None and not seen:
            cause = f"its keys are {quote(', '.join(keys), 80)}, and none is known"
            raise FileError(path, line, cause, "Name the keys with --columns FIRST,SECOND,SCORE.")
        seen = True
        if columns is None or not all(isinstance(values[column], str) for column in columns[:2]):
            yield line, "a sentence is missing, or is not text"
        else:
            yield line, ["" if column is None else str(values[column]).strip() for column in columns]
