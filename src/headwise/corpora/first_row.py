"""Whether a table without a known header opens with an unknown one, or with a pair. Doubt is never kept silent."""

import re
from collections.abc import Sequence
from pathlib import Path

from headwise.corpora.cell_values import is_missing, is_text, most
from headwise.corpora.delimited import Row
from headwise.errors import quote

_SENTENCE_END = re.compile(r"[.!?…。！？؟।][\"'”’»)]*$")
_NAMES_A_TEXT = re.compile(
    r"\b(sentence|text[oe]?|frase|oraci[oó]n|phrase|satz|paraphrase|original|source|target)\b", re.I
)
_MOST_WORDS_IN_A_NAME = 3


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
    if any(map(_SENTENCE_END.search, titles)) or not (score is None or word_for_score or is_missing(top[score])):
        return False, []
    below = [cells[texts[0]] for cells in rest if len(cells) == width]
    short = all(len(title.split()) <= _MOST_WORDS_IN_A_NAME for title in titles)
    named_as_texts = all(map(_NAMES_A_TEXT.search, titles))
    lone_words = all(re.fullmatch(r"\w+", title) for title in titles) and most([" " in cell for cell in below])
    place = f"Line {rows[0].line} of {path} ({', '.join(map(quote, titles))})"
    if (word_for_score and (short or named_as_texts)) or (short and named_as_texts) or (lone_words and score is None):
        return True, [
            f"{place} was taken for a header. If it is a pair, put a header above it: sentence1, sentence2, score."
        ]
    if not word_for_score and (short or named_as_texts or most([bool(_SENTENCE_END.search(cell)) for cell in below])):
        return False, [f"{place} was taken for a pair. If it is a header, give its names as --columns."]
    return False, []
