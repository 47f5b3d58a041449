"""Putting another form into a sentence as it was written, and where spelling forbids that."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import pairwise

from headwise.agreement.sites import Site
from headwise.agreement.words import NOUNS, Word, shows_dotless_i
from headwise.corpora.corpus import Token
from headwise.corpora.treebanks.tree import Tree

_APOSTROPHES = ("'", "’")
_JOINERS = (*_APOSTROPHES, "-", "/")
_READING_AID = re.compile("[\u0591-\u05c7\u064b-\u0652]|[\u0400-\u04ff][\u0300\u0301]")
_PROCLITICS = ("cc", "mark", "det", "case")


class Spelling:
    """What a treebank shows of its language's contractions (`de el` → `del`) and elisions (`ne` → `n'`)."""

    def __init__(self, sentences: Iterable[tuple[Tree, Sequence[Word]]]) -> None:
        self._contracted: set[tuple[str, str]] = set()
        self._eliding: set[str] = set()
        for tree, words in sentences:
            for token in tree.tokens:
                if not _ends_in_host(token, words):
                    self._contracted.update(pairwise(word.folded for word in words[token.start : token.end]))
                if not token.space_after and token.form.endswith(_APOSTROPHES) and is_plain(token.form[:-1]):
                    self._eliding.add(words[token.end - 1].lemma)

    def would_change_neighbour(self, site: Site, form: str) -> bool:
        """Then the bad sentence would be misspelt too, and a model could reject it for that."""
        if not site.target.index:
            return False
        before = site.words[site.target.index - 1]
        onset_changes = _starts_with_vowel(form) != _starts_with_vowel(site.target.folded)
        return (before.folded, form) in self._contracted or (onset_changes and before.lemma in self._eliding)


def bound_words(tree: Tree, words: Sequence[Word]) -> set[int]:
    """The indices of the words in a contraction, beside an elision, or joined to a neighbour."""
    bound: set[int] = set()
    for token in tree.tokens:
        if token.end - token.start > 1:
            bound.update(range(token.start, token.end - 1 if _ends_in_host(token, words) else token.end))
    for left, right in pairwise(tree.tokens):
        edges = left.form[-1], right.form[0]
        if not left.space_after and (any(edge in _JOINERS for edge in edges) or all(map(str.isalnum, edges))):
            bound |= {left.end - 1, right.start}
    return bound


def _ends_in_host(token: Token, words: Sequence[Word]) -> bool:
    """Hebrew writes `and`, `that` and `the` as prefixes. The word after them is spelt as it is alone."""
    *prefixes, host = parts = words[token.start : token.end]
    return (
        host.cell.word_class in ("VERB", "ADJ", *NOUNS)
        and all(prefix.base_relation in _PROCLITICS for prefix in prefixes)
        and is_plain(token.form)
        and "".join(word.form for word in parts) == token.form
    )


def is_plain(form: str) -> bool:
    """Only letters, with their accents and vowel signs."""
    return bool(form) and all(unicodedata.category(character)[0] in "LM" for character in form)


def has_reading_aids(form: str) -> bool:
    """Hebrew and Arabic vowel points, and stress marks in Cyrillic. A text has them on a word here and there."""
    return bool(_READING_AID.search(form))


def without_accents(form: str) -> str:
    return "".join(character for character in unicodedata.normalize("NFD", form) if character not in "\u0300\u0301")


def written_like(written: str, form: str, dotless_i: bool = False) -> str:
    """The form with the capitals of the word that it replaces."""
    dotted = form.replace("i", "İ") if dotless_i or shows_dotless_i(written + form) else form
    if written.isupper() and len(written) > 1:
        return dotted.upper()
    return dotted[0].title() + form[1:] if written[0].isupper() else form


def _starts_with_vowel(form: str) -> bool:
    return unicodedata.normalize("NFD", form)[0] in "aeiouh"
