"""Sentences without annotation: lines of text, and lists of words."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path

from headwise.corpora.corpus import Sentence, Token
from headwise.corpora.io.text import read_lines
from headwise.corpora.treebanks import conllu
from headwise.paths import as_path

_ENDING = re.compile(r"\S\.(?:txt|text|tab|[ct]sv|jsonl?|conll\w*|xlsx?|ods|docx?|parquet|pq|gz|zip)\Z", re.IGNORECASE)
_LIKE_A_FILE = re.compile(r"[^\s]*(?:\.[a-z]{2,7}|[/\\][!-~]*)")
_IN_A_FOLDER = re.compile(r"(?:\A|\S)[/\\](?:\S.*)?(?<=[\w/\\])\Z")
"""A sentence with a slash in it differs from a path by its final punctuation."""
_CONLL_ROW = re.compile(r"1(?:-\d+)?(?:\t[^\t]+){7,}")


def names_a_file(text: str) -> bool:
    """A mistyped path must get a message, and not be taken for a sentence."""
    looks_so = has_a_files_ending(text) or _LIKE_A_FILE.fullmatch(text) or _IN_A_FOLDER.search(text)
    return bool(looks_so) or os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111


def has_a_files_ending(text: str) -> bool:
    return bool(_ENDING.search(text))


def plain_text_file(source: object, encoding: str | None) -> Path | None:
    """The file, if the source is one that holds text and no treebank."""
    if not isinstance(source, str | os.PathLike) or not (path := as_path(source)).is_file():
        return None
    if path.name.removesuffix(".gz").lower().endswith((*conllu.SUFFIXES, ".parquet", ".pq")):
        return None
    return None if any(_CONLL_ROW.match(line) for _, line in islice(read_lines(path, encoding), 200)) else path


def filled_lines(path: Path, encoding: str | None) -> Iterator[tuple[int, str]]:
    return ((number, line.strip()) for number, line in read_lines(path, encoding) if line.strip())


def written_sentence(name: str, path: Path, line: int, text: str, spans: Sequence[tuple[int, int]]) -> Sentence:
    """The words at these characters, with the white space between them as it stands."""
    words = tuple(text[slice(*span)] for span in spans)
    gaps = [text[end:start] for (_, end), (start, _) in pairwise(spans)] + [" "]
    tokens = (Token(word, at, at + 1, bool(gaps[at]), gaps[at] or " ") for at, word in enumerate(words))
    return Sentence(name, path, line, words, tokens=tuple(tokens))
