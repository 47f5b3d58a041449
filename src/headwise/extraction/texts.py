"""Whatever was given as texts, as a stream of sentences."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal

from headwise.corpora.cleaning import Cleaning
from headwise.corpora.corpus import Corpus, Sentence
from headwise.corpora.io.text import is_encodable
from headwise.corpora.marks import starred_choice
from headwise.corpora.named.names import parse_name
from headwise.corpora.sentence_tables import SentenceRow, read_sentence_rows, table_file
from headwise.corpora.treebanks.plain_text import (
    filled_lines,
    has_a_files_ending,
    names_a_file,
    plain_text_file,
    written_sentence,
)
from headwise.errors import FileError, HeadwiseError, counted, quote, warn
from headwise.extraction.word_lists import as_written
from headwise.models.tokenization.words import spaced_words
from headwise.runs.inputs import as_treebank
from headwise.runs.reading_options import choose_spacing

_WRITE_IT_OUT = "Write each sentence out, or pass --no-normalize if the sign is part of it."


@dataclass(frozen=True)
class Text:
    sentence: Sentence
    cells: Mapping[str, str] = field(default_factory=dict)
    """The others of its row, if it comes from a table."""
    mark: str = ""
    """Of acceptability, which cleaning has removed."""


@dataclass(frozen=True)
class Texts:
    each: Iterable[Text]
    spacing: Literal["words", "written"]
    """For attention, norms and states. A treebank's is that of the studies."""
    n_words: int | None = None
    """If it is known beforehand."""
    notes: tuple[str, ...] = ()


def read_texts(
    texts: Any, spacing: str, column: str | None, encoding: str | None, limit: int | None, *, normalize: bool
) -> Texts:
    as_given: Literal["words", "written"] = "words" if spacing == "words" else "written"
    if isinstance(texts, str) and not (parse_name(texts) or names_a_file(texts)):
        texts = [texts]
    if file := table_file(texts, encoding) or plain_text_file(texts, encoding):
        # The file is read twice, so that its faults show before the model loads, and it need not fit in memory.
        cleaning = Cleaning(normalize)
        first = islice(_of_file(file, encoding, column, cleaning), limit)
        again: Iterator[Text] = islice(_of_file(file, encoding, column, Cleaning(normalize)), limit)
        if not (n_words := sum(text.sentence.n_words for text in first)):
            raise FileError(file, None, "it is empty: there is no sentence in it", "Check the path.")
        if cleaning.counts["marks"]:  # it may be all that tells the file's conditions apart
            again = (replace(text, cells={"removed_mark": text.mark, **text.cells}) for text in again)
        return Texts(again, as_given, n_words, tuple(cleaning.notes(file.name)))
    if column is not None:
        raise HeadwiseError("--column goes with a table in a file. Check the path.")
    if isinstance(texts, str | os.PathLike | Corpus):
        return _of_treebank(as_treebank(texts, limit, encoding=encoding, normalize=normalize, partial=True), spacing)
    if not isinstance(texts, Iterable) or isinstance(texts, Mapping) or hasattr(texts, "itertuples"):
        raise HeadwiseError(f"Expected sentences, not a {type(texts).__name__}. Of a table, give the column of text.")
    given = _of_iterable(islice(texts, limit), Cleaning(normalize))
    if not (opening := list(islice(given, 1))):
        raise HeadwiseError("There is no sentence to extract from. An iterator gives its sentences only once.")
    return Texts(chain(opening, given), as_given)


def _of_file(file: Path, encoding: str | None, column: str | None, cleaning: Cleaning) -> Iterator[Text]:
    if column is not None or table_file(file, encoding):
        rows = read_sentence_rows(file, encoding, column)
    else:
        rows = (SentenceRow(number, line, {}) for number, line in filled_lines(file, encoding))
    for row in rows:
        if cleaning.enabled and (choice := starred_choice(row.text)):
            raise FileError(file, row.line, f"{quote(choice)} stands for two sentences", _WRITE_IT_OUT)
        mark, text = cleaning.sentence(row.text)
        yield Text(_written(text, file, row.line), row.others, mark)


def _of_iterable(texts: Iterable[Any], cleaning: Cleaning) -> Iterator[Text]:
    for number, text in enumerate(texts, 1):
        yield Text(_given(number, text, cleaning))
    for note in cleaning.notes("the input"):
        warn(note)


def _of_treebank(trees: Corpus, spacing: str) -> Texts:
    notes, sentences = list(trees.notes), trees.sentences
    if trees.skipped:
        first, count = trees.skipped[0], counted(len(trees.skipped), "sentence")
        notes.append(f"Reading {trees.name} left out {count}. The first is {first.id}, because {first.reason}.")
    if not any(sentence.tokens for sentence in sentences):  # it records no spacing
        sentences = tuple(map(as_written, sentences))
    spaced: Literal["words", "written"] = "written" if spacing == "written" else choose_spacing(spacing, [trees])
    return Texts(map(Text, sentences), spaced, trees.n_words, tuple(notes))


def _given(number: int, text: Any, cleaning: Cleaning) -> Sentence:
    if isinstance(text, Sentence):
        return text
    if isinstance(text, os.PathLike) or (isinstance(text, str) and _is_path(text)):
        raise HeadwiseError(
            f"Sentence {number} is a path, {quote(os.fspath(text))}. Give one file at a time, and not in a list."
        )
    words: list[Any] = [text] if isinstance(text, str | Mapping) or not isinstance(text, Iterable) else list(text)
    if not all(isinstance(word, str) and is_encodable(word) for word in words):
        raise HeadwiseError(f"Sentence {number} is not valid text, nor a list of words.")
    if isinstance(text, str):
        if cleaning.enabled and (choice := starred_choice(text)):
            raise HeadwiseError(f"Sentence {number} has {quote(choice)}, which stands for two. {_WRITE_IT_OUT}")
        return _written(cleaning.sentence(text)[1], Path(), number)
    if not all(map(str.strip, words)):
        raise HeadwiseError(f"Sentence {number} has an empty word.")
    return as_written(Sentence(str(number), Path(), number, cleaning.sentence_words(words)))


def _is_path(text: str) -> bool:
    """Among sentences, one may well end in a file's name."""
    return has_a_files_ending(text) and (" " not in text or os.path.isfile(text))  # noqa: PTH113 - it never raises


def _written(text: str, path: Path, number: int) -> Sentence:
    return written_sentence(str(number), path, number, text, spaced_words(text))
