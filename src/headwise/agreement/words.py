"""A tree's words with their morphology, and what it means for two of them to agree."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from headwise.corpora.treebanks.tree import Tree

FEATURES = ("Number", "Person", "Gender", "Case")
NOUNS = ("NOUN", "PROPN")
NOMINALS = (*NOUNS, "PRON")
SUBJECT_LAYER = "SubjectLayer"
"""The feature that says from which layer, such as `erg` in `Number[erg]`, a verb's agreement was read."""
_SUBJECT_LAYERS = ("subj", "nom", "erg", "abs")
"""By rank: a Basque verb that has an ergative layer shows its object in the absolutive one."""
_LEAST_SHARE_DOTLESS = 0.02

Values = frozenset[str]
"""Of one feature. Several for `Gender=Fem,Masc`, and none where it is not marked."""


class ParadigmCell(NamedTuple):
    """A place in a paradigm, such as the third person plural of the present indicative."""

    word_class: str
    """The part of speech. Auxiliaries count as verbs."""
    agreement: tuple[Values, ...]
    """In the order of `FEATURES`."""
    rest: frozenset[tuple[str, str]]
    """The other features, as names and values."""

    def values(self, feature: str) -> Values:
        return self.agreement[FEATURES.index(feature)]

    def having(self, feature: str, values: Iterable[str]) -> "ParadigmCell":
        agreement = (frozenset(values) if name == feature else self.values(name) for name in FEATURES)
        return self._replace(agreement=tuple(agreement))

    def get(self, name: str) -> str:
        return next((value for key, value in self.rest if key == name), "")

    def fits(self, other: "ParadigmCell", features: Iterable[str] = FEATURES) -> bool:
        """Whether the two could agree. A feature that is not marked fits any value."""
        return not any(self.clashes(other, feature) for feature in features)

    def clashes(self, other: "ParadigmCell", feature: str) -> bool:
        ours, theirs = self.values(feature), other.values(feature)
        return bool(ours and theirs) and ours.isdisjoint(theirs)

    @property
    def is_finite(self) -> bool:
        # Some treebanks leave VerbForm out on finite verbs.
        unmarked = not self.get("VerbForm") and bool(self.get("Mood") or self.values("Person"))
        return self.word_class == "VERB" and (self.get("VerbForm") == "Fin" or unmarked)

    @property
    def is_participle(self) -> bool:
        return self.word_class == "VERB" and self.get("VerbForm") == "Part" and bool(self.values("Number"))


@dataclass(eq=False, slots=True)
class Word:
    index: int
    """From 0."""
    form: str
    folded: str
    """The form in lower case."""
    lemma: str
    """Folded. Empty where the treebank gives none."""
    cell: ParadigmCell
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


def read_words(tree: Tree, dotless_i: bool = False) -> list[Word]:
    blank = ("_",) * tree.n_words
    columns = zip(tree.words, tree.lemmas or blank, tree.tags or blank, tree.relations, strict=True)
    words = []
    for index, (form, lemma, tag, relation) in enumerate(columns):
        folded_lemma = "" if lemma == "_" else fold(lemma, dotless_i)
        words.append(Word(index, form, fold(form, dotless_i), folded_lemma, parse_tag(tag), relation.lower()))
    for word, governor in zip(words, tree.governors, strict=True):
        if governor:
            word.governor = words[governor - 1]
            word.governor.dependents.append(word)
    return words


@lru_cache(maxsize=16384)
def parse_tag(tag: str) -> ParadigmCell:
    """From `UPOS|Name=Value|…`."""
    word_class, *parts = tag.split("|")
    features = {name: value for name, _, value in (part.partition("=") for part in parts) if value}
    if word_class in NOUNS or (word_class == "PRON" and features.get("PronType") == "Dem"):
        features.setdefault("Person", "3")
    if word_class in ("VERB", "AUX"):
        _promote_subject_layer(features)
    agreement = tuple(frozenset(features.pop(name).split(",") if name in features else ()) for name in FEATURES)
    return ParadigmCell("VERB" if word_class == "AUX" else word_class, agreement, frozenset(features.items()))


def _promote_subject_layer(features: dict[str, str]) -> None:
    """`Number[subj]` becomes `Number`. The other layers stay, so that a changed verb still agrees with its objects."""
    for layer in _SUBJECT_LAYERS:
        if layered := [name for name in FEATURES if f"{name}[{layer}]" in features]:
            for name in layered:
                if name in features:
                    features[f"{name}[own]"] = features[name]
                features[name] = features.pop(f"{name}[{layer}]")
            features[SUBJECT_LAYER] = layer
            return


def has_dotless_i(trees: Iterable[Tree]) -> bool:
    """Whether the language pairs I with ı and İ with i, as Turkish and Azerbaijani do."""
    shows = [shows_dotless_i(form) for tree in trees for form in tree.words]
    return sum(shows) > _LEAST_SHARE_DOTLESS * len(shows)


def shows_dotless_i(form: str) -> bool:
    return "ı" in form or "İ" in form


def fold(form: str, dotless_i: bool = False) -> str:
    """In lower case. Python would leave a second dot on İ, and put one on the I of Turkish `Işık`."""
    if dotless_i or shows_dotless_i(form):
        form = form.replace("İ", "i").replace("I", "ı")
    return form.lower()
