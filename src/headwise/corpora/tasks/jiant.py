"""jiant's edge-probing JSONL, in which any task can be written."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeGuard

from headwise.corpora.corpus import Invalid
from headwise.corpora.io.text import is_encodable, read_lines
from headwise.corpora.spans import Example, Span, Target
from headwise.corpora.tasks.targets import Record
from headwise.errors import counted, quote

SUFFIXES = (".jsonl", ".json")

# Tools disagree on how many words such a gap makes, so the spans after it could mean either of two things.
_UNCLEAR_GAP = re.compile(r"^ |  |[^\S ]")


class _Fault(Exception):
    """What is wrong with one line."""


def read_jiant(
    files: Sequence[Path], encoding: str | None, known_labels: Mapping[str, str] | None = None
) -> Iterator[Record]:
    """`known_labels`, where given, are the only labels allowed, each with the name that it takes."""
    for path in files:
        lines = ((number, text) for number, text in read_lines(path, encoding) if text.strip())
        for count, (number, text) in enumerate(lines, 1):
            try:
                words, targets = _parse(text, known_labels)
            except _Fault as fault:
                yield Invalid(str(count), path, number, str(fault))
            else:
                yield Example(str(count), path, number, words, targets)


def _parse(line: str, known_labels: Mapping[str, str] | None) -> tuple[tuple[str, ...], tuple[Target, ...]]:
    if not line.lstrip().startswith("{"):
        raise _Fault("the line is not a JSON object; JSONL has one on each line, with no list around them")
    try:
        record = json.loads(line.strip())
    except (ValueError, RecursionError) as error:
        detail = f" ({error.msg} at column {error.colno})" if isinstance(error, json.JSONDecodeError) else ""
        raise _Fault(f"the line is not one whole JSON object{detail}") from error
    text, targets = record.get("text"), record.get("targets")
    if not _is_text(text):
        raise _Fault("'text' must be a string of words joined by spaces")
    if gap := _UNCLEAR_GAP.search(text.rstrip()):
        raise _Fault(f"{gap[0]!r} in 'text' makes its spans ambiguous: only single spaces may join words")
    if not isinstance(targets, list) or not all(isinstance(target, dict) for target in targets):
        raise _Fault("'targets' must be a list of objects, each with 'span1' and 'label'")
    words = tuple(text.split())
    return words, tuple(_target(target, len(words), known_labels) for target in targets)


def _target(target: dict[str, object], n_words: int, known_labels: Mapping[str, str] | None) -> Target:
    keys = ("span1",) if target.get("span2") is None else ("span1", "span2")
    labelled = target.get("label")
    labels = {_label(label, known_labels) for label in (labelled if isinstance(labelled, list) else [labelled])}
    return Target(tuple(_span(key, target.get(key), n_words) for key in keys), tuple(sorted(labels)))


def _span(key: str, value: object, n_words: int) -> Span:
    if not (isinstance(value, list) and len(value) == 2 and all(type(edge) is int for edge in value)):
        raise _Fault(f"{key!r} must be two whole numbers, [start, end]")
    start, end = value
    if not 0 <= start < end <= n_words:
        raise _Fault(f"{key!r} is {value} in a text of {counted(n_words, 'word')}; count from 0, with the end excluded")
    return start, end


def _label(value: object, known_labels: Mapping[str, str] | None) -> str:
    if not (_is_text(value) or type(value) is int):
        raise _Fault("'label' must be a string or a list of strings")
    label = str(value)
    if known_labels is None:
        return label
    if label not in known_labels:
        raise _Fault(f"the label {quote(label)} is not one of this task's: {', '.join(known_labels)}")
    return known_labels[label]


def _is_text(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and bool(value.strip()) and is_encodable(value)
