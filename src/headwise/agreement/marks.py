"""Marks that a lexicon writes and a text does not: Russian stress, Hebrew vowel points, Latin macrons."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Set
from functools import cache, lru_cache


def respelling(listed: Set[str], written: Set[str]) -> Callable[[str], str]:
    """A function that spells a word of the lexicon as the text would.

    The words that both have show which marks the text leaves out. Russian text drops the accent of `стро́йка` and keeps
    the breve of its `й`. In Spanish `canto` is no evidence against `cantó`, since the lexicon has both.
    """
    as_written = {_decomposed(word): word for word in sorted(written)}
    in_lexicon = set(map(_decomposed, listed))
    by_letters = defaultdict(list)
    for word in as_written:
        by_letters[without_marks(word)].append(word)
    kept: Counter[tuple[str, str]] = Counter()
    dropped: Counter[tuple[str, str]] = Counter()
    for word in in_lexicon:
        if word in as_written:
            kept.update(_marked_letters(word))
            continue
        for other in by_letters.get(without_marks(word), ()):
            ours, theirs = set(_marked_letters(word)), set(_marked_letters(other))
            if other not in in_lexicon and theirs < ours:
                kept.update(theirs)
                dropped.update(ours - theirs)
    marks_in_text = {mark for word in as_written for _, mark in _marked_letters(word)}
    is_decomposed = 2 * sum(unicodedata.normalize("NFC", word) != word for word in written) > sum(
        _decomposed(word) != unicodedata.normalize("NFC", word) for word in written
    )

    @cache
    def is_dropped(letter: str, mark: str) -> bool:
        """By this letter with this mark, or else by the mark on any letter, or else by the other marks."""
        if kept[letter, mark] or dropped[letter, mark]:
            return dropped[letter, mark] > kept[letter, mark]
        times_kept, times_dropped = (
            sum(n for (_, other), n in votes.items() if other == mark) for votes in (kept, dropped)
        )
        if times_kept or times_dropped:
            return times_dropped > times_kept
        return mark not in marks_in_text and dropped.total() > kept.total()

    @cache
    def respell(word: str) -> str:
        if (word := _decomposed(word)) not in as_written:
            word = "".join(
                sign for letter, sign in _with_letters(word) if not (_is_mark(sign) and is_dropped(letter, sign))
            )
        return as_written.get(word) or unicodedata.normalize("NFD" if is_decomposed else "NFC", word)

    return respell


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
