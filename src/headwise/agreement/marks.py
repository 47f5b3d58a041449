"""Marks that a lexicon writes and a text does not: Russian stress, Hebrew vowel points, Latin macrons."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Set
from functools import cache, lru_cache
from typing import Literal


def respelling(listed: Set[str], written: Set[str]) -> Callable[[str], str]:
    """A function that spells a word of the lexicon as the text would.

    The words that both have show which marks the text leaves out. Russian text drops the accent of `стро́йка` and keeps
    the breve of its `й`. In Spanish `canto` is no evidence against `cantó`, since the lexicon has both.
    """
    as_written = {_decomposed(word): word for word in sorted(written)}
    drops = _drops(set(map(_decomposed, listed)), as_written.keys())
    drops_of_mark: Counter[str] = Counter()
    for (_, mark), margin in drops.items():
        drops_of_mark[mark] += margin
    drops_some_mark = any(margin > 0 for margin in drops_of_mark.values())
    marks_in_text = {mark for word in as_written for _, mark in _marked_letters(word)}
    normal_form = _normal_form(written)

    def is_dropped(letter: str, mark: str) -> bool:
        """By this letter with this mark, or else by the mark on any letter, or else by the other marks."""
        if margin := drops[letter, mark] or drops_of_mark[mark]:
            return margin > 0
        return drops_some_mark and mark not in marks_in_text

    @cache
    def respell(word: str) -> str:
        word = _decomposed(word)
        if word not in as_written:
            signs = _with_letters(word)
            word = "".join(sign for letter, sign in signs if not (_is_mark(sign) and is_dropped(letter, sign)))
        return as_written.get(word) or unicodedata.normalize(normal_form, word)

    return respell


def _drops(listed: Set[str], written: Set[str]) -> Counter[tuple[str, str]]:
    """For each letter with a mark, how much more often the text drops the mark than it keeps it."""
    by_letters = defaultdict(list)
    for word in written - listed:
        by_letters[without_marks(word)].append(word)
    drops: Counter[tuple[str, str]] = Counter()
    for word in listed:
        ours = set(_marked_letters(word))
        if word in written:
            drops.subtract(ours)
            continue
        for other in by_letters.get(without_marks(word), ()):
            if (theirs := set(_marked_letters(other))) < ours:
                drops.subtract(theirs)
                drops.update(ours - theirs)
    return drops


def _normal_form(words: Set[str]) -> Literal["NFC", "NFD"]:
    composed = sum(not unicodedata.is_normalized("NFD", word) for word in words)
    decomposed = sum(not unicodedata.is_normalized("NFC", word) for word in words)
    return "NFD" if decomposed > composed else "NFC"


@lru_cache(maxsize=1024)
def without_marks(word: str) -> str:
    return "".join(sign for sign in _decomposed(word) if not _is_mark(sign))


def _marked_letters(word: str) -> Iterator[tuple[str, str]]:
    return ((letter, sign) for letter, sign in _with_letters(word) if _is_mark(sign))


def _with_letters(word: str) -> Iterator[tuple[str, str]]:
    """Each character, after the letter that bears it."""
    letter = ""
    for sign in word:
        if not _is_mark(sign):
            letter = sign
        yield letter, sign


def _is_mark(sign: str) -> bool:
    """The vowel signs of Indic scripts have no combining class, and count as letters."""
    return bool(unicodedata.combining(sign))


def _decomposed(word: str) -> str:
    return unicodedata.normalize("NFD", word)
