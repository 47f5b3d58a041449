"""The record of one dependency tree."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from headwise.corpora.corpus import Corpus, Sentence
from headwise.corpora.io.text import nfc

UNANNOTATED = "(none)"
"""The relation of a word that a partial annotation leaves without a governor."""


@dataclass(frozen=True, slots=True)
class Tree(Sentence):
    governors: tuple[int, ...]
    """Each word's governor by position, counted from 1; 0 for a root."""
    relations: tuple[str, ...]
    lemmas: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    """Each word's UPOS and features, joined by `|`."""
    comments: tuple[tuple[str, str], ...] = ()
    """Its `# key = value` lines but for its name and text, and those that describe its document."""
    unscored: frozenset[int] = frozenset()
    """The indices of the words whose arcs `--where` has left out."""

    @property
    def scored(self) -> list[bool]:
        return [governor > 0 and index not in self.unscored for index, governor in enumerate(self.governors)]

    @property
    def item(self) -> str:
        """From the comment `# item = …`. Trees with the same item are no independent evidence. Empty if none."""
        return {key.casefold(): value for key, value in self.comments}.get("item", "")

    @property
    def is_partial(self) -> bool:
        return UNANNOTATED in self.relations

    def scoring(self, flags: Iterable[bool]) -> Self:
        arcs = enumerate(zip(self.governors, flags, strict=True))
        return replace(self, unscored=frozenset(index for index, (governor, on) in arcs if governor and not on))

    def normalized(self) -> Self:
        cleaned = Sentence.normalized(self)
        return self if cleaned is self else replace(cleaned, lemmas=tuple(map(nfc, self.lemmas)))

    def _given_texts(self) -> tuple[str, ...]:
        return (*Sentence._given_texts(self), *self.lemmas)


Treebank = Corpus[Tree]
