"""Whatever was given as texts, as a stream of sentences."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from headwise.corpora.corpus import Corpus, Sentence
from headwise.corpora.named.names import parse_name
from headwise.corpora.plain_text import filled_lines, names_a_file, plain_text_file, written_sentence
from headwise.corpora.text import is_encodable
from headwise.errors import FileError, HeadwiseError, warn
from headwise.models.words import spaced_words
from headwise.runs.inputs import as_treebank
from headwise.runs.reading import choose_spacing


def read_texts(
    texts: Any, spacing: str, encoding: str | None, limit: int | None
) -> tuple[Iterable[Sentence], Literal["words", "written"], int | None]:
    """The sentences, how they are to be spaced, and their words if that is known beforehand."""
    as_given: Literal["words", "written"] = "words" if spacing == "words" else "written"
    if isinstance(texts, str) and not (parse_name(texts) or names_a_file(texts)):
        texts = [texts]
    if file := plain_text_file(texts, encoding):
        if file.name.removesuffix(".gz").lower().endswith((".csv", ".tsv", ".json", ".jsonl")):
            raise FileError(
                file, None, "this is a table, not plain text", "Save its sentences as .txt, one on each line."
            )
        if not (n_words := sum(len(spaced_words(line)) for _, line in islice(filled_lines(file, encoding), limit))):
            raise FileError(file, None, "it is empty: there is no sentence in it", "Check the path.")
        return _sentences(islice(filled_lines(file, encoding), limit), file), as_given, n_words
    if isinstance(texts, str | os.PathLike | Corpus):
        trees = as_treebank(texts, limit, encoding=encoding, partial=True)
        for note in *trees.notes, *(f"Sentence {gone.id} is left out: {gone.reason}." for gone in trees.skipped[:5]):
            warn(note)
        return trees.sentences, choose_spacing(spacing, [trees]), trees.n_words
    if not isinstance(texts, Iterable) or isinstance(texts, Mapping) or hasattr(texts, "itertuples"):
        raise HeadwiseError(f"Expected sentences, not a {type(texts).__name__}. Of a table, give the column of text.")
    return _sentences(enumerate(islice(texts, limit), 1), Path()), as_given, None


def _sentences(numbered: Iterable[tuple[int, Any]], path: Path) -> Iterator[Sentence]:
    for number, text in numbered:
        words = [text] if isinstance(text, str) or not isinstance(text, Iterable) else list(text)
        if isinstance(text, Sentence):
            yield text
        elif not all(isinstance(word, str) and is_encodable(word) for word in words):
            raise HeadwiseError(f"Sentence {number} is not valid text, nor a list of words.")
        elif isinstance(text, str):
            yield written_sentence(str(number), path, number, text, spaced_words(text))
        elif all(map(str.strip, words)):
            yield Sentence(str(number), path, number, tuple(words))
        else:
            raise HeadwiseError(f"Sentence {number} has an empty word.")
