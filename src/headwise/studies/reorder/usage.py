"""The orders that a treebank attests. Nothing else is known of its language."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

from headwise.studies.reorder.phrases import Family, Phrase, PhraseStructure

LEAST_SEEN = 3
LEAST_SHARE = 0.1
"""An order that is rarer than this, against its reverse, is mostly a special construction or a slip in the labels."""
CORE = ("nsubj", "csubj", "obj", "iobj", "ccomp", "xcomp")


class Usage:
    def __init__(self, parses: Sequence[PhraseStructure]) -> None:
        self._seen: Counter[tuple[object, bool]] = Counter()
        """(a choice between two orders, which of them) → how often."""
        spaces: Counter[bool] = Counter()
        for parse in parses:
            for family in parse.families:
                self._count(family)
            for word in range(1, parse.tree.n_words):
                if parse.upos[word - 1] == "DET":
                    self._seen[parse.tree.words[word - 1].lower(), _opens_with_vowel(parse.tree.words[word])] += 1
                if word in parse.spaced and not (parse.is_punctuation(word - 1) or parse.is_punctuation(word)):
                    spaces[parse.spaced[word]] += 1
        self.writes_spaces = spaces[True] >= spaces[False]

    def allows_side(self, family: Family, phrase: Phrase, after: bool) -> bool:
        """Whether such a phrase stands on that side of such a governor, and does so with this very word."""
        by_kind, by_word, by_governor = _sides(family, phrase)
        # `said` may precede its subject and `tried` may not. A marker that recurs with a verb is one that it selects.
        selected = phrase.relation in CORE or (phrase.relation == "obl" and self._seen[by_governor, not after] > 1)
        needed = [(by_kind, LEAST_SEEN), (by_word, 1)]
        if selected:
            needed.append((by_governor, 1))
        return all(self._attested(choice, after, least) for choice, least in needed)

    def allows_opening(self, family: Family, more: int) -> bool:
        """Whether a main verb may have so many more phrases before it. In German it has exactly one."""
        n = _opening(family) + more
        return not family.is_main_verb or n == 1 or self._attested(("opening", min(n, 2)), True, LEAST_SEEN)

    def clings_to_nouns(self, phrase: Phrase) -> bool:
        """Whether, after any noun, it would be read as that noun's dependent: as a phrase with `of` is."""
        marker = "marks a noun's dependent", phrase.word
        return phrase.relation == "nmod" or self._seen[marker, True] > 2 * self._seen[marker, False]

    def allows_order(self, family: Family, first: Phrase, second: Phrase, after: bool) -> bool:
        """The same for two dependents on one side of their governor."""
        choices = zip(_orders(family, first, second, after), (LEAST_SEEN, 1, 1), strict=True)
        return all(self._attested(choice, way, least) for (choice, way), least in choices)

    def allows_next(self, determiner: str, old: str, new: str) -> bool:
        """`a` and `an`, or `le` and `l'`, depend on the sound that follows."""
        vowel = _opens_with_vowel(new)
        return vowel == _opens_with_vowel(old) or self._attested(determiner.lower(), vowel, 1)

    def _attested(self, choice: object, way: bool, least: int) -> bool:
        seen = self._seen[choice, way]
        return seen >= least and seen >= LEAST_SHARE * (seen + self._seen[choice, not way])

    def _count(self, family: Family) -> None:
        if family.is_main_verb:
            self._seen.update((("opening", n), min(_opening(family), 2) == n) for n in (0, 2))
        for after, side in enumerate((family.phrases[: family.governor], family.phrases[family.governor + 1 :])):
            phrases = [phrase for phrase in side if phrase.relation != "punct"]
            self._seen.update((choice, bool(after)) for phrase in phrases for choice in _sides(family, phrase))
            marked = [phrase for phrase in phrases if phrase.word and phrase.relation in ("nmod", "obl")]
            self._seen.update((("marks a noun's dependent", p.word), p.relation == "nmod") for p in marked)
            for first, second in combinations(phrases, 2):
                self._seen.update(_orders(family, first, second, bool(after)))


def _opening(family: Family) -> int:
    return sum(phrase.relation not in ("punct", "cc") for phrase in family.phrases[: family.governor])


def _sides(family: Family, phrase: Phrase) -> tuple[object, object, object]:
    """By the kinds alone, then with the dependent's word, then with the governor's too."""
    by_governor = family.kind, family.lemma, phrase.relation, phrase.word
    return (family.kind, phrase.kind), (family.kind[0], phrase.kind, phrase.word), by_governor


def _orders(family: Family, first: Phrase, second: Phrase, after: bool) -> Iterator[tuple[object, bool]]:
    """By their kinds alone, then with the first one's word, then with the second one's."""
    where = family.kind[0], after
    yield (where, frozenset([first.kind, second.kind])), repr(first.kind) <= repr(second.kind)
    yield (where, first.kind, first.word, second.kind), True
    yield (where, second.kind, second.word, first.kind), False


def _opens_with_vowel(word: str) -> bool:
    return unicodedata.normalize("NFD", word.lower())[0] in "aeiou"
