"""Whether a table without a known header opens with an unknown one, or with a pair."""

import re
from collections.abc import Sequence
from pathlib import Path

from headwise.corpora.io.cell_values import is_missing, is_text, most
from headwise.corpora.io.delimited import Row
from headwise.corpora.likeness import SENTENCE_END, UNRELATED, likeness
from headwise.errors import FileError, quote

_NAMES_A_TEXT = re.compile(
    r"\b(sentence|text[oe]?|frase|oraci[oó]n|phrase|satz|paraphrase|original|source|target)\b", re.I
)
_NAMES_A_ROLE = re.compile(
    r"\b((un)?grammatical|(un)?acceptable|(in)?correct[oa]?|version|variant|option|condition|stimulus|column|context"
    r"|prefix|prompt)(\b|_|\d)",
    re.I,
)
_MOST_WORDS_IN_A_NAME = 3


def names_columns(titles: Sequence[str]) -> bool:
    """As `Sentence A` and `Wrong version` do."""
    if any(SENTENCE_END.search(title) or len(title.split()) > _MOST_WORDS_IN_A_NAME for title in titles):
        return False
    return any(_NAMES_A_TEXT.search(title) or _NAMES_A_ROLE.search(title) for title in titles)


def are_lone_words(titles: Sequence[str], below: Sequence[str]) -> bool:
    """Above a column of phrases, they are a header."""
    return all(re.fullmatch(r"[\w-]+", title) for title in titles) and most([" " in cell for cell in below])


def stands_out(top: tuple[str, str], below: Sequence[tuple[str, str]]) -> bool:
    """Whether the first row's two texts are unlike the minimal pairs below, and so may be a header."""
    if any(map(SENTENCE_END.search, top)):
        return False
    if most([bool(SENTENCE_END.search(good)) for good, _ in below]):
        return True
    if names_columns(top) and not most([names_columns(pair) for pair in below]):
        return True
    return likeness(*top) < UNRELATED and most([likeness(*pair) >= 2 * UNRELATED for pair in below])


def judge_first_row(
    path: Path, rows: Sequence[Row], width: int, texts: tuple[int, int], score: int | None
) -> tuple[bool, list[str]]:
    """Whether it is a header, and a note if the user should check that."""
    top, *rest = (row.cells for row in rows)
    if len(top) != width or not rest:
        return False, []
    if top == [str(column) for column in range(width)]:  # as pandas saves a frame without names
        return True, []
    titles = [top[column] for column in texts]
    word_for_score = score is not None and is_text(top[score]) and any(map(str.isalpha, top[score]))
    if any(map(SENTENCE_END.search, titles)) or not (score is None or word_for_score or is_missing(top[score])):
        return False, []
    below = [cells[texts[0]] for cells in rest if len(cells) == width]
    short = all(len(title.split()) <= _MOST_WORDS_IN_A_NAME for title in titles)
    named_as_texts = all(map(_NAMES_A_TEXT.search, titles))
    lone_words = are_lone_words(titles, below)
    place = f"Line {rows[0].line} of {path} ({', '.join(map(quote, titles))})"
    if (word_for_score and (short or named_as_texts)) or (short and named_as_texts) or (lone_words and score is None):
        return True, [
            f"{place} was taken for a header. If it is a pair, put a header above it: sentence1, sentence2, score."
        ]
    if not word_for_score and most([bool(SENTENCE_END.search(cell)) for cell in below]):
        cause = f"{' and '.join(map(quote, titles))} could be a header or a pair"
        way_out = "If they are a header, give them as --columns. If not, put a header above them: sentence1, sentence2."
        raise FileError(path, rows[0].line, cause, way_out)
    if not word_for_score and (short or named_as_texts):
        return False, [f"{place} was taken for a pair. If it is a header, give its names as --columns."]
    return False, []
