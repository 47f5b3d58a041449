"""Which columns of a table are regions, where each region has a column and the user has not named them.

A label that is read as a region becomes a word of every sentence. So a column counts only if nothing speaks against it.
"""

import re
from collections.abc import Callable, Mapping, Sequence

from headwise.corpora.io.cell_values import is_missing, most, number
from headwise.corpora.io.headers import plain_title
from headwise.corpora.likeness import SENTENCE_END
from headwise.corpora.marks import split_mark

Columns = Mapping[int, Sequence[str]]
"""Each column's cells, by its place."""

_NUMBERED = re.compile(r"(r|reg|region|roi|seg|segment|w|word)\d+")
_ABOUT_THE_ROW = re.compile(
    r"(unnamed\d+|x|id|uid|row|index|list|group|notes?|comments?|remarks?|source|author|language|lang|predictions?"
    r"|(comprehension)?question|(correct)?answer|gloss|translation|judge?ment|rating|type|label|sentenceid)"
)
_NAMES_A_REGION = re.compile(
    r"region|critical|target|spill|verb|aux|noun|pronoun|reflexive|det|comp|prep|intro|prefix|preamble|context"
    r"|continuation|end|final|rest|subject|object|licensor|npi|adverb"
)
_NAMES_A_PROPERTY = re.compile(r"number|gender|type|class|form|freq|length|match|case|tense|animacy|bias|lemma")
_LABELS = {
    *("true", "false", "yes", "no", "y", "n", "ok", "good", "bad", "correct", "incorrect", "match", "mismatch"),
    *("grammatical", "ungrammatical", "gram", "ungram", "acceptable", "unacceptable", "plausible", "implausible"),
    *("ambiguous", "unambiguous", "singular", "plural", "sg", "pl", "sing", "plur", "masc", "fem"),
    *("masculine", "feminine", "animate", "inanimate", "high", "low", "long", "short"),
}


def find_region_columns(
    titles: Sequence[str], columns: Columns, conditions: Sequence[object], sentences: Sequence[str] | None
) -> tuple[list[int], dict[int, str]]:
    """The likely regions, and why each doubtful column may or may not be one.

    `columns`: those that have no other role. `conditions`, `sentences`: each row's, if the table has whole sentences.
    """
    filled = {place: cells for place, cells in columns.items() if any(cells)}
    if sentences is not None:
        return _spelling(filled, sentences), {}
    numbered = [place for place in filled if _NUMBERED.fullmatch(plain_title(titles[place]))]
    if numbered[1:] and numbered == [place for place in filled if numbered[0] <= place <= numbered[-1]]:
        beside = [place for place in filled if place not in numbered and _is_region_name(titles[place])]
        if not beside:
            return numbered, {}
    words = [place for place, cells in filled.items() if not _is_numeric(cells) and not _is_about_row(titles[place])]
    if not words:
        return [], {}
    doubts = {}
    for place, cells in filled.items():
        if place not in words and words[0] < place < words[-1]:
            doubts[place] = "stands between regions, but does not look like one"
        elif place in words and (doubt := _doubt(titles[place], cells, conditions)):
            doubts[place] = doubt
    likely = [place for place in words if place not in doubts]
    doubts |= _doubts_at_the_edges(titles, {place: filled[place] for place in likely}, conditions)
    return [place for place in likely if place not in doubts], dict(sorted(doubts.items()))


def varies_with_condition_only(cells: Sequence[str], conditions: Sequence[object]) -> bool:
    """Never in a table of one item, which cannot show that."""
    kinds = len(set(conditions))
    return kinds < len(conditions) and len(set(zip(conditions, cells, strict=True))) == kinds


def _spelling(columns: Columns, sentences: Sequence[str]) -> list[int]:
    """The columns that spell the sentences from left to right, or none."""
    rest, places = list(map(_letters, sentences)), []
    for place, cells in columns.items():
        parts = list(map(_letters, cells))
        if most([text.startswith(part) for text, part in zip(rest, parts, strict=True) if part]):
            rest = [text.removeprefix(part) for text, part in zip(rest, parts, strict=True)]
            places.append(place)
    return places if most([not text.strip(".!?") for text in rest]) else []


def _letters(text: str) -> str:
    return re.sub(r"[\s*_]", "", split_mark(text)[1])


def _is_numeric(cells: Sequence[str]) -> bool:
    return most([number(cell) is not None for cell in cells if not is_missing(cell)])


def _is_about_row(title: str) -> bool:
    return bool(_ABOUT_THE_ROW.fullmatch(plain_title(title)))


def _is_region_name(title: str) -> bool:
    return bool(_NAMES_A_REGION.search(title.lower())) and not _NAMES_A_PROPERTY.search(title.lower())


def _doubt(title: str, cells: Sequence[str], conditions: Sequence[object]) -> str:
    if not title:
        return "has no name"
    if {cell.lower() for cell in cells if cell} <= _LABELS or _NAMES_A_PROPERTY.search(title.lower()):
        return "seems to hold labels"
    is_empty = [str(not cell) for cell in cells]
    if most([not cell for cell in cells]) and not varies_with_condition_only(is_empty, conditions):
        return "is mostly empty"
    return ""


def _doubts_at_the_edges(titles: Sequence[str], columns: Columns, conditions: Sequence[object]) -> dict[int, str]:
    """A sentence's capital and its full stop show where it begins and ends."""
    places, doubts = list(columns), {}
    own = [place for place in places if not varies_with_condition_only(columns[place], conditions)]
    capitals = [place for place in places if _initials_are(str.isupper, columns[place])]
    ends = [place for place in places if most([bool(SENTENCE_END.search(cell)) for cell in columns[place]])]
    for place in places:
        cells, is_named = columns[place], _is_region_name(titles[place])
        has_begun = bool(own) and place >= own[0]
        opens_the_sentence = capitals[:1] == [place] and not set(capitals[1:]) & set(places[: places.index(place) + 2])
        before_capital = place == places[0] and capitals and _initials_are(str.islower, cells)
        if before_capital and place in ends:
            doubts[place] = "seems to end the sentence, though it comes first"
        elif ends and place > ends[0] and not is_named:
            doubts[place] = "stands after the end of the sentence"
        elif before_capital and not is_named:
            doubts[place] = "stands before the sentence's capital letter"
        elif place not in own and not is_named and any(map(str.isalnum, "".join(cells))):
            is_inside = has_begun and (place < own[-1] or bool(ends))
            follows_capital = bool(capitals) and capitals[0] < place and capitals[0] not in doubts and not has_begun
            is_closing_phrase = has_begun and len(set(cells)) == 1 and " " in cells[0] and cells[0].islower()
            if not (is_inside or opens_the_sentence or follows_capital or is_closing_phrase):
                doubts[place] = "is the same in every item, and so may be a label"
    return doubts


def _initials_are(case: Callable[[str], bool], cells: Sequence[str]) -> bool:
    return most([case(initial[0]) for cell in cells if (initial := re.search(r"\w", cell))])
