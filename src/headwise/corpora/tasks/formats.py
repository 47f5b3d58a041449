"""Telling by content which of a task's formats its files are in."""

import re
from collections.abc import Sequence
from enum import StrEnum
from itertools import islice
from pathlib import Path

from headwise.corpora.io.text import read_lines
from headwise.corpora.tasks import jiant
from headwise.errors import FileError

_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
_CONLLU = re.compile(r" *# *global\.columns *=| *[0-9]+ *(\t[^\t]*){9}")
_SAMPLE = 200


class Format(StrEnum):
    JSONL = "JSONL"
    CONLLU = "CoNLL-U"
    OTHER = "another format"


def find_format(files: Sequence[Path], encoding: str | None) -> Format:
    """The format of all the files. A mix is refused, since it tends to be the same sentences twice."""
    examples = {form: file for file in files if (form := _format_of(file, encoding))}
    if len(examples) > 1:
        (form, file), (other_form, other_file), *_ = examples.items()
        cause = f"this is in {form}, but {other_file} is in {other_form}"
        raise FileError(file, None, cause, "Name files of one format, with a pattern such as '*.conllu'.")
    # Files that are all empty go to a reader that can say so whatever the task.
    return next(iter(examples), Format.JSONL)


def _format_of(path: Path, encoding: str | None) -> Format | None:
    lines = list(islice((text for _, text in read_lines(path, encoding) if text.strip()), _SAMPLE))
    if not lines:
        return None
    if any(map(_CONLLU.match, lines)):
        return Format.CONLLU
    if _JSON.match(lines[0]) or path.name.lower().removesuffix(".gz").endswith(jiant.SUFFIXES):
        return Format.JSONL
    return Format.OTHER
