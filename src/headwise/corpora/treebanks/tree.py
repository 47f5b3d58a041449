"""The record of one dependency tree."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from headwise.corpora.corpus import IN_MEMORY, Corpus, Sentence
from headwise.corpora.io.limits import MAX_DEPTH, TOO_DEEP
from headwise.corpora.io.text import is_encodable, nfc
from headwise.errors import HeadwiseError, counted, quote

UNANNOTATED = "(none)"
"""The relation of a word that a partial annotation leaves without a governor."""


@dataclass(frozen=True, slots=True)
class Tree(Sentence):
    """A sentence with its dependency tree. A list of them can be given wherever a treebank is asked for.

    `Tree(["Dogs", "bark"], [2, 0], ["nsubj", "root"])` is one. It is checked at once, and its lists become tuples.

    Attributes:
        words: the syntactic words. A model reads them with a space between each two.
        governors: each word's governor by its position, counted from 1, or 0 for a root.
        relations: each word's relation to its governor.
        lemmas: each word's lemma, if they are known.
        tags: each word's part of speech, if they are known, with any features after it: `NOUN|Number=Plur`.
        comments: more about the sentence, as a dictionary or as pairs of key and value. Sentences with the same `item`
            count as one piece of evidence, and `heads` can group by any key.
        id: the sentence's name in the tables. By default it is its number in the list.
    """

    id: str = field(default="", kw_only=True)
    path: Path = field(default=IN_MEMORY, kw_only=True)
    line: int = field(default=0, kw_only=True)
    governors: tuple[int, ...]
    relations: tuple[str, ...]
    lemmas: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    comments: tuple[tuple[str, str], ...] = ()
    unscored: frozenset[int] = frozenset()
    # `unscored` holds the indices of the words whose arcs `--where` has left out.

    def __post_init__(self) -> None:
        if self.path != IN_MEMORY:  # its reader has checked it, and can name the line
            return
        for name in "words", "governors", "relations", "lemmas", "tags":
            object.__setattr__(self, name, _as_tuple(name, getattr(self, name)))
        if fault := self.fault():
            raise HeadwiseError(f"The tree of {quote(' '.join(map(str, self.words)))} cannot be made: {fault}.")
        blank = ("_",) * self.n_words
        as_read = {
            "id": str(self.id),
            "lemmas": self.lemmas or blank,
            "tags": tuple(tag if "|" in tag else f"{tag}|_" for tag in self.tags or blank),
            "comments": tuple((str(key), str(value)) for key, value in dict(self.comments).items()),
        }
        for name, value in as_read.items():
            object.__setattr__(self, name, value)

    def fault(self) -> str:
        if not self.words:
            return "it has no words"
        annotation: dict[str, tuple] = {"governor": self.governors, "relation": self.relations}
        annotation |= {name: values for name, values in (("lemma", self.lemmas), ("tag", self.tags)) if values}
        for name, values in {"word": self.words, **annotation}.items():
            if len(values) != self.n_words:
                return f"it has {counted(self.n_words, 'word')} and {counted(len(values), name)}"
            for position, value in enumerate(values, 1):
                if name == "governor" and not _is_position(value, self.n_words):
                    return f"governor {position} is {value!r}, not a number from 1 to {self.n_words}, or 0 for a root"
                if name != "governor" and not (isinstance(value, str) and value.strip() and is_encodable(value)):
                    return f"{name} {position} is {value!r}, which is empty or not text"
        return shape_fault(self.governors)[1]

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


def shape_fault(governors: Sequence[int]) -> tuple[int, str]:
    """Why these governors make no tree, with the position of the word at fault, or 0. The text is empty if they do."""
    depths = {0: 0}
    for position in range(1, len(governors) + 1):
        path: dict[int, None] = {}
        while position not in depths:
            if position in path:
                return position, f"word {position} is on a cycle: its governors never reach the root"
            path[position] = None
            position = governors[position - 1]
        for depth, below in enumerate(reversed(path), depths[position] + 1):
            depths[below] = depth
    return 0, TOO_DEEP if max(depths.values()) > MAX_DEPTH else ""


def _is_position(value: object, n_words: int) -> bool:
    return isinstance(value, int) and not isinstance(value, bool) and 0 <= value <= n_words


def _as_tuple(name: str, given: Any) -> tuple:
    """With NumPy's numbers and strings as Python's."""
    if isinstance(given, str | Mapping | set) or not isinstance(given, Iterable):
        raise HeadwiseError(f"A tree's {name} are a list with an entry for each word, not {quote(str(given))}.")
    return tuple(value.item() if getattr(value, "ndim", None) == 0 else value for value in given)
