"""A tree as phrases: each governor with its dependents' whole subtrees in a row. Words are counted from 0 here."""

from dataclasses import dataclass
from functools import cached_property

from headwise.corpora.corpus import Token
from headwise.corpora.treebanks.tree import Tree

_PART_OF_GOVERNOR = {"fixed", "flat", "goeswith", "compound", "mwe", "name"}
_CLAUSES = {"acl", "advcl", "ccomp", "csubj", "xcomp", "parataxis"}
_PLACED_BY_WORD = {"ADJ", "ADV", "PRON", "PART", "DET", "ADP", "SCONJ", "CCONJ", "INTJ"}
"""Where these may stand depends on the word: `very` and `yesterday` are both adverbs."""


@dataclass(frozen=True)
class Phrase:
    """A dependent with its subtree, `words[start:end]`; or, with no relation, the governor itself."""

    head: int
    start: int
    end: int
    relation: str = ""
    """Without its subtype."""
    kind: tuple[object, ...] = ()
    """The full relation, the part of speech, and whether it has an adposition or subordinator."""
    word: str = ""
    """That marker; or else the head, if it is an adjective, an adverb or a function word."""


@dataclass(frozen=True)
class Family:
    """A governor and its dependents, from left to right."""

    kind: tuple[object, ...]
    """The governor's part of speech, whether it heads a finite clause, and whether it has an expletive (`there`)."""
    lemma: str
    phrases: tuple[Phrase, ...]
    governor: int
    """Its index in `phrases`."""
    is_main_verb: bool
    """The governor is itself the finite verb of a clause that is not subordinate."""


@dataclass(frozen=True)
class PhraseStructure:
    tree: Tree

    @cached_property
    def upos(self) -> list[str]:
        return [tag.partition("|")[0] for tag in self.tree.tags] or ["_"] * self.tree.n_words

    @cached_property
    def relations(self) -> list[str]:
        return [relation.partition(":")[0] for relation in self.tree.relations]

    @cached_property
    def tokens(self) -> tuple[Token, ...]:
        return self.tree.tokens or tuple(Token(word, i, i + 1, True) for i, word in enumerate(self.tree.words))

    @cached_property
    def spaced(self) -> dict[int, bool]:
        """For each word that begins a token, and for the end, whether white space comes before it."""
        return {token.end: token.space_after for token in self.tokens} | {0: True, self.tree.n_words: True}

    @cached_property
    def dependents(self) -> list[list[int]]:
        dependents: list[list[int]] = [[] for _ in self.tree.words]
        for word, governor in enumerate(self.tree.governors):
            if governor:
                dependents[governor - 1].append(word)
        return dependents

    @cached_property
    def subtrees(self) -> list[list[int]]:
        subtrees: list[list[int]] = [[] for _ in self.tree.words]
        for word in range(self.tree.n_words):
            above = word
            while above >= 0:
                subtrees[above].append(word)
                above = self.tree.governors[above] - 1
        return subtrees

    @cached_property
    def families(self) -> list[Family]:
        """None in a sentence whose arcs cross: there a subtree is no single stretch of words."""
        if any(words[-1] - words[0] >= len(words) for words in self.subtrees):
            return []
        return [self._family(word) for word, dependents in enumerate(self.dependents) if dependents]

    def is_punctuation(self, word: int) -> bool:
        return self.upos[word] == "PUNCT" or self.relations[word] == "punct"

    def has(self, word: int, feature: str, *values: str) -> bool:
        features = (part.partition("=") for part in "".join(self.tree.tags[word : word + 1]).split("|"))
        return any(name == feature and not set(values).isdisjoint(held.split(",")) for name, _, held in features)

    def is_finite(self, word: int) -> bool:
        """Some treebanks give a verb's mood and not its form."""
        return self.has(word, "VerbForm", "Fin") or self.has(word, "Mood", "Ind", "Sub", "Imp", "Cnd")

    def asks_or_relates(self, word: int) -> bool:
        """Whether the phrase is one like `which book` or `in whose house`, which must open its clause."""
        below = (other for other in self.dependents[word] if self.relations[other] not in _CLAUSES)
        is_one = self.has(word, "PronType", "Int", "Rel", "Exc")
        return self.relations[word] not in _CLAUSES and (is_one or any(map(self.asks_or_relates, below)))

    def holds_clause(self, start: int, end: int) -> bool:
        return any(relation in _CLAUSES for relation in self.relations[start:end])

    def _family(self, governor: int) -> Family:
        dependents = self.dependents[governor]
        parts = [governor] + [
            word for part in dependents if self.relations[part] in _PART_OF_GOVERNOR for word in self.subtrees[part]
        ]
        core = Phrase(governor, min(parts), max(parts) + 1)
        outside = [self._phrase(word) for word in dependents if not core.start <= word < core.end]
        phrases = sorted([core, *outside], key=lambda phrase: phrase.start)
        verbs = [governor, *(word for word in dependents if self.relations[word] in ("aux", "cop"))]
        finite = any(map(self.is_finite, verbs))
        expletive = any(self.relations[word] == "expl" for word in dependents)
        lemma = "".join(self.tree.lemmas[governor : governor + 1]).strip("_") or self.tree.words[governor].lower()
        is_main_verb = self.is_finite(governor) and self.relations[governor] not in _CLAUSES
        kind = self.upos[governor], finite, expletive
        return Family(kind, lemma, tuple(phrases), phrases.index(core), is_main_verb)

    def _phrase(self, head: int) -> Phrase:
        words, upos = self.subtrees[head], self.upos[head]
        markers = [word for word in self.dependents[head] if self.relations[word] in ("case", "mark")]
        naming = markers or ([head] if upos in _PLACED_BY_WORD else [])
        word = " ".join(self.tree.words[index].lower() for index in naming)
        # `proud` goes before its noun and `proud of it` after.
        trailed = upos in ("ADJ", "ADV") and any(i > head and not self.is_punctuation(i) for i in words)
        kind = (self.tree.relations[head], "NOUN" if upos == "PROPN" else upos, bool(markers), trailed)
        return Phrase(head, words[0], words[-1] + 1, self.relations[head], kind, word)
