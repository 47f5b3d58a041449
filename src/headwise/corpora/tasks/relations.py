"""Relations between two marked nominals, in the layout of SemEval-2010 Task 8."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from headwise.corpora.corpus import Invalid
from headwise.corpora.io.text import read_lines
from headwise.corpora.spans import Example, Target
from headwise.corpora.tasks.targets import Record
from headwise.errors import FileError, quote

SUFFIXES = (".txt",)
OTHER = "Other"

_SENTENCE = re.compile(r'([0-9]+)(?: *\t\s*| +(?="))(.*)')
_TAGS = ("<e1>", "</e1>", "<e2>", "</e2>")
_TAG = re.compile(f"({'|'.join(_TAGS)})")

_Lines = list[tuple[int, str]]


def read_relations(files: Sequence[Path], encoding: str | None) -> Iterator[Record]:
    for path in files:
        for name, lines in _records(path, encoding):
            line, text = lines[0]
            try:
                words, target = _parse(path, line, text, _label(path, lines))
            except FileError as error:
                yield Invalid(name, path, error.line or line, error.cause)
            else:
                yield Example(name, path, line, words, (target,))


def _tokenise(text: str) -> Iterator[str]:
    """Split at white space; then each punctuation mark or symbol at either end of a word stands alone."""
    for chunk in text.split():
        inside = [index for index, character in enumerate(chunk) if unicodedata.category(character)[0] not in "PS"]
        if inside:
            start, end = inside[0], inside[-1] + 1
            yield from (*chunk[:start], chunk[start:end], *chunk[end:])
        else:
            yield from chunk


def _records(path: Path, encoding: str | None) -> Iterator[tuple[str, _Lines]]:
    """Each record's ID with its lines: the sentence, and what follows but for comments."""
    name = ""
    lines: _Lines = []
    for number, line in read_lines(path, encoding):
        text = line.strip()
        if match := _SENTENCE.fullmatch(text):
            if lines:
                yield name, lines
            name, lines = match[1], [(number, match[2])]
        elif text and not lines:
            way_out = "A record is a number, a tab and a sentence with <e1> and <e2>, then a line with its label."
            raise FileError(path, number, f"this is not SemEval-2010 Task 8: it begins {quote(text)}", way_out)
        elif text and not text.startswith("Comment"):
            lines.append((number, text))
    if lines:
        yield name, lines


def _label(path: Path, lines: _Lines) -> str:
    if len(lines) == 1:
        cause = "no label follows the sentence (SemEval's test labels are in TEST_FILE_FULL.TXT)"
        raise FileError(path, lines[0][0], cause)
    for index, (number, text) in enumerate(lines[1:]):
        if index or len(text.split()) > 1:
            cause = f"{quote(text)} is not a numbered sentence, its one label or a comment"
            raise FileError(path, number, cause)
    return lines[1][1]


def _parse(path: Path, line: int, text: str, label: str) -> tuple[tuple[str, ...], Target]:
    if text.startswith('"'):
        if not text.endswith('"'):
            raise FileError(path, line, "the sentence is cut short: it has no closing quotation mark")
        text = text[1:-1]
    for tag in _TAGS:
        if text.count(tag) != 1:
            raise FileError(path, line, f"the sentence has {tag} {text.count(tag)} times, not once")
    words: list[str] = []
    at = {}
    for piece in _TAG.split(text):
        if piece in _TAGS:
            at[piece] = len(words)
        else:
            words.extend(_tokenise(piece))
    spans = ((at["<e1>"], at["</e1>"]), (at["<e2>"], at["</e2>"]))
    if any(start >= end for start, end in spans):
        raise FileError(path, line, "an entity has no word between its opening and its closing tag")
    return tuple(words), Target(spans, (label,))
