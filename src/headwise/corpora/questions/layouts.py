"""The layouts that questions come in, as one: SQuAD's nested JSON, and the flat one of the Hugging Face hub."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from headwise.corpora.io.delimited import Row
from headwise.corpora.io.frames import PARQUET, WORKBOOK, frame_records, has_suffix, read_parquet, read_workbook
from headwise.corpora.io.text import read_text
from headwise.errors import FileError

_LAYOUTS = (
    "Give SQuAD's format (data → paragraphs → context and qas), "
    "or a question in each line or row, with its context, question and answers."
)


class QuestionEntry(NamedTuple):
    line: int
    """0 inside one JSON document."""
    fields: Mapping[str, Any]
    """As SQuAD has them, with the context. Empty for a line that is not a JSON object."""


def read_entries(path: Path, encoding: str | None) -> list[QuestionEntry]:
    if has_suffix(path, PARQUET):
        return table_entries(path, read_parquet(path))
    if has_suffix(path, WORKBOOK):
        return _workbook_entries(path)
    if not (text := read_text(path, encoding)).strip():
        return []
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        lines = [(line, _json_object(record)) for line, record in enumerate(text.split("\n"), 1) if record.strip()]
        if "question" in lines[0][1]:
            return _flat(path, lines)
        raise FileError(path, error.lineno, f"this is not one JSON document ({error.msg})", _LAYOUTS) from error
    except (ValueError, RecursionError) as error:
        raise FileError(path, None, "this is not SQuAD's format", _LAYOUTS) from error
    try:
        articles = (
            document if isinstance(document, list) else [document] if "question" in document else document["data"]
        )
        if articles and "question" in articles[0]:
            return _flat(path, [(0, dict(record)) for record in articles])
        paragraphs = [paragraph for article in articles for paragraph in article["paragraphs"]]
        return [
            QuestionEntry(0, dict(qa, context=paragraph["context"]))
            for paragraph in paragraphs
            for qa in paragraph["qas"]
        ]
    except (KeyError, TypeError, ValueError) as error:
        lack = f": it lacks {error}" if isinstance(error, KeyError) else ""
        raise FileError(path, None, f"this is not SQuAD's format{lack}", _LAYOUTS) from error


def table_entries(path: Path, frame: Any) -> list[QuestionEntry]:
    return _flat(path, [(line, record) for line, record in enumerate(frame_records(frame), 1) if record])


def _workbook_entries(path: Path) -> list[QuestionEntry]:
    def is_header(row: Row) -> bool:
        return {"context", "question"} <= {cell.lower() for cell in row.cells}

    rows = read_workbook(path, is_header)
    start = next((index for index, row in enumerate(rows) if is_header(row)), 0)
    names = [cell.lower() for cell in rows[start].cells] if rows else []
    filled = [
        (row.line, {n: cell for n, cell in zip(names, row.cells, strict=True) if cell}) for row in rows[start + 1 :]
    ]
    return _flat(path, filled)


def _json_object(text: str) -> dict[str, Any]:
    try:
        record = json.loads(text.strip("\ufeff"))
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}


def _flat(path: Path, records: Sequence[tuple[int, dict[str, Any]]]) -> list[QuestionEntry]:
    keys = {key for _, record in records for key in record}
    lacking = [key for key in ("context", "question") if key not in keys]
    if records and (lacking or keys.isdisjoint(("answers", "answer"))):
        raise FileError(path, None, f"it has no column or key {[*lacking, 'answers'][0]!r}", _LAYOUTS)
    return [QuestionEntry(line, record and record | {"answers": _answers(record)}) for line, record in records]


def _answers(record: Mapping[str, Any]) -> Any:
    """From `{"text": […], "answer_start": […]}`, or from one answer in a cell. Anything else is left to be checked."""
    answers = record.get("answers", record.get("answer"))
    if isinstance(answers, str | int):
        start = str(record.get("answer_start", "")).removesuffix(".0")
        return [{"text": str(answers), "answer_start": int(start) if start.isdecimal() and len(start) < 10 else 0}]
    if isinstance(answers, dict) and isinstance(texts := answers.get("text"), list):
        starts = answers.get("answer_start")
        by_index = dict(enumerate(starts)) if isinstance(starts, list) else {}
        return [{"text": text, "answer_start": by_index.get(index)} for index, text in enumerate(texts)]
    return answers
