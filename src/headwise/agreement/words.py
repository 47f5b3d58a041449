"""A tree's words with their morphology, and what it means for two of them to agree."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from headwise.corpora.treebank import Tree

FEATURES = ("Number", "Person", "Gender", "Case")
NOUNS = ("NOUN", "PROPN")
NOMINALS = (*NOUNS, "PRON")

Values = frozenset[str]
"""Of one feature. Several for `Gender=Fem,Masc`, and none where it is not marked."""


class Cell(NamedTuple):
    """A place in a paradigm, such as the third person plural of the present indicative."""

    word_class: str
    """The part of speech. Auxiliaries count as verbs."""
    agreement: tuple[Values, ...]
    """In the order of `FEATURES`."""
    rest: frozenset[tuple[str, str]]
    """The other features, as names and values."""

    def values(self, feature: str) -> Values:
        return self.agreement[FEATURES.index(feature)]

    def get(self, name: str) -> str:
        return next((value for key, value in self.rest if key == name), "")

    def fits(self, other: "Cell", features: Iterable[str] = FEATURES) -> bool:
        """Whether the two could agree. A feature that is not marked fits any value."""
        return not any(self.clashes(other, feature) for feature in features)

    def clashes(self, other: "Cell", feature: str) -> bool:
        ours, theirs = self.values(feature), other.values(feature)
        return bool(ours and theirs) and ours.isdisjoint(theirs)

    @property
    def is_finite(self) -> bool:
        # Some treebanks leave VerbForm out on finite verbs.
        unmarked = not self.get("VerbForm") and bool(self.get("Mood") or self.values("Person"))
        return self.word_class == "VERB" and (self.get("VerbForm") == "Fin" or unmarked)


@dataclass(eq=False, slots=True)
class Word:
    index: int
    """From 0."""
    form: str
    lemma: str
    """Folded. Empty where the treebank gives none."""
    cell: Cell
    relation: str
    governor: "Word | None" = field(default=None, repr=False)
    dependents: list["Word"] = field(default_factory=list, repr=False)

    @property
    def base_relation(self) -> str:
        return self.relation.partition(":")[0]

    def children(self, *base_relations: str) -> list["Word"]:
        return [word for word in self.dependents if word.base_relation in base_relations]

    def ancestors(self) -> Iterator["Word"]:
        word = self.governor
        while word:
            yield word
            word = word.governor


def read_words(tree: Tree) -> list[Word]:
    blank = ("_",) * tree.n_words
    columns = zip(tree.words, tree.lemmas or blank, tree.tags or blank, tree.relations, strict=True)
    words = [
        Word(index, form, "" if lemma == "_" else fold(lemma), parse_tag(tag), relation.lower())
        for index, (form, lemma, tag, relation) in enumerate(columns)
    ]
    for word, governor in zip(words, tree.governors, strict=True):
        if governor:
            word.governor = words[governor - 1]
            word.governor.dependents.append(word)
    return words


@lru_cache(maxsize=16384)
def parse_tag(tag: str) -> Cell:
    """From `UPOS|Name=Value|…`."""
    word_class, *parts = tag.split("|")
    features = {name: value for name, _, value in (part.partition("=") for part in parts) if value}
    if word_class in NOUNS or (word_class == "PRON" and features.get("PronType") == "Dem"):
        features.setdefault("Person", "3")
    agreement = tuple(frozenset(features.pop(name).split(",") if name in features else ()) for name in FEATURES)
    return Cell("VERB" if word_class == "AUX" else word_class, agreement, frozenset(features.items()))


def fold(form: str) -> str:
    """In lower case. Python would leave a second dot on the Turkish İ."""
    return form.replace("İ", "i").lower()
