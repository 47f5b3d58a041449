"""The one cleaning step of every reader. What a person reads past, or cannot see, must not change a model's score."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product

from headwise.corpora.io.text import nfc
from headwise.corpora.marks import split_mark, without_mark
from headwise.errors import counted

# The joiners U+200C and U+200D are not here: they are spelling in Persian, in Indic scripts and in emoji.
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
# In Mongolian script, a narrow no-break space joins a suffix to its word.
_ODD_SPACES = re.compile(r"[^\S\n]{2,}|(?!\u202f[\u1800-\u18af])[^\S\n ]")
_QUOTES = ("'", "‘’"), ('"', "“”")
"""Straight, and curly."""
_STRAIGHT = {ord(sign): straight for straight, curly in _QUOTES for sign in curly}
_CHANGES = {
    "marks": "marks of acceptability, such as * or ?, were removed from",
    "quotes": "curly apostrophes or quotation marks were made straight, to match the other text, in",
    "spaces": "unusual spaces or invisible characters were replaced in",
    "unicode": "letters and accents were brought into Unicode's normal form (NFC) in",
}


def clean_text(text: str) -> str:
    """In composed Unicode, with single plain spaces and without invisible characters. Line breaks stay."""
    if not text.isprintable() or "  " in text:
        text = _ODD_SPACES.sub(" ", _INVISIBLE.sub("", text).replace("\r\n", "\n"))
    return nfc(text).strip()


def clean_span(text: str, start: int, end: int) -> tuple[int, int]:
    """Where `text[start:end]` stands in `clean_text(text)`. A letter that the span cuts from its accent is included."""
    while start < end and not clean_text(text[start]):
        start += 1
    new_end = len(clean_text(text[:end]))
    if start == end:
        return new_end, new_end
    return max(0, len(clean_text(text[: start + 1])) - len(nfc(text[start]))), new_end


def clean_alternatives(first: str, second: str) -> tuple[str, str]:
    """Two texts that a model is to choose between: cleaned, and without a linguist's marks of acceptability."""
    first, second = clean_text(first), clean_text(second)
    if first.count("\n") != second.count("\n"):
        first, second = " ".join(first.split()), " ".join(second.split())
    straighten = matching_quotes([first, second])
    first, second = first.translate(straighten), second.translate(straighten)
    return without_mark(first, second), without_mark(second, first)


def matching_quotes(texts: Sequence[str]) -> dict[int, str]:
    """For `str.translate`: straightens the quotation marks that a word processor has curled in only some versions."""
    table: dict[int, str] = {}
    for (straight, curly), (first, second) in product(_QUOTES, combinations(texts, 2)):
        more_curly = sum(first.count(sign) - second.count(sign) for sign in curly)
        more_straight = first.count(straight) - second.count(straight)
        if more_curly * more_straight < 0:
            table |= dict.fromkeys(map(ord, curly), straight)
    return table


@dataclass
class Cleaning:
    """Counts the records that cleaning has changed. Its methods clean a stream of sentences."""

    enabled: bool = True
    records: int = 0
    changed: Counter[str] = field(default_factory=Counter)

    def text(self, text: str) -> str:
        cleaned = clean_text(text) if self.enabled else text
        self.count([text], [cleaned])
        return cleaned

    def sentence(self, text: str) -> tuple[str, str]:
        """For one that is scored alone: its mark of acceptability, and its clean text without that."""
        mark, cleaned = split_mark(clean_text(text)) if self.enabled else ("", text)
        self.count([text], [cleaned])
        return mark, cleaned

    def words(self, words: Iterable[str]) -> tuple[str, ...]:
        """A word that is given as one stays one word, whatever it holds. So it is only composed."""
        given = tuple(words)
        cleaned = tuple(map(nfc, given)) if self.enabled else given
        self.count(given, cleaned)
        return cleaned

    def sentence_words(self, words: Iterable[str]) -> tuple[str, ...]:
        """For a sentence that is scored alone. A mark that is a word of its own stays, so that no word is lost."""
        given = cleaned = tuple(words)
        if self.enabled:
            cleaned = tuple(map(nfc, given))
            bare = tuple(split_mark(" ".join(cleaned))[1].split(" "))
            if len(bare) == len(given) and not any(" " in word for word in given):
                cleaned = bare
        self.count(given, cleaned)
        return cleaned

    def count(self, before: Sequence[str], after: Sequence[str]) -> None:
        """One record's texts, as they were given and as they are now."""
        self.records += 1
        if before != after:
            self.changed.update({kind for texts in zip(before, after, strict=True) for kind in _changes(*texts)})

    @property
    def counts(self) -> dict[str, int]:
        """For run.json: how many records had each kind of change."""
        return {kind: self.changed[kind] for kind in _CHANGES}

    def notes(self, name: str, unit: str = "sentence") -> list[str]:
        done = [f"{_CHANGES[kind]} {count:,}" for kind, count in self.counts.items() if count]
        if not done:
            return []
        done[0] += f" of its {counted(self.records, unit)}"
        return [f"The text of {name} was cleaned: {'; '.join(done)}. --no-normalize keeps the text as it is."]


def _changes(before: str, after: str) -> list[str]:
    if before == after:
        return []
    if (composed := nfc(before)) == after:
        return ["unicode"]
    spaced = clean_text(before)
    straight, straight_after = spaced.translate(_STRAIGHT), after.translate(_STRAIGHT)
    lost_a_mark = straight.split() != straight_after.split()
    found = {
        "marks": lost_a_mark,
        "quotes": any(spaced.count(chr(sign)) > after.count(chr(sign)) for sign in _STRAIGHT),
        "spaces": composed != spaced or (not lost_a_mark and straight != straight_after),
        "unicode": composed != before,
    }
    return [kind for kind in found if found[kind]]
