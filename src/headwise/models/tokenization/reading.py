"""How a text is to be read, and what reading a corpus came to. Importing this module is cheap."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, TypeAlias

StartToken: TypeAlias = Literal["auto", "yes", "no"]


@dataclass(frozen=True)
class Reading:
    """By default, the model gets just what its tokenizer makes of the words joined by spaces."""

    start_token: StartToken = "no"
    prompt: str | None = None
    chat: bool = False
    spacing: Literal["words", "written"] | None = None
    """None in a study whose texts do not come as words."""


class Readable(Protocol):
    @property
    def words(self) -> Sequence[str]: ...

    @property
    def written(self) -> tuple[str, Sequence[tuple[int, int]]]:
        """The text, and each word's characters in it."""


Text: TypeAlias = Readable | Sequence[str]
"""A sentence of a corpus, or only its words."""


def words_of(text: Text) -> Sequence[str]:
    return text if isinstance(text, Sequence) else text.words


@dataclass(frozen=True)
class Tally:
    """What the model read of one corpus."""

    pieces: int
    """Special ones left out."""
    unknown_words: int
    shared: Sequence[Sequence[int]] = ()
    """For each run of words that one piece covers: the sentence, the first word and the last, all from 0."""
    pieces_if_written: int | None = None

    @property
    def words_sharing(self) -> int:
        return len({(sentence, word) for sentence, first, last in self.shared for word in range(first, last + 1)})

    def arcs_within(self, governors: Sequence[Sequence[int]]) -> int:
        """How many arcs have both ends in one piece. `governors`: each sentence's, counted from 1."""
        dependents = set()
        for sentence, first, last in self.shared:
            words = range(first, last + 1)
            dependents |= {(sentence, word) for word in words if governors[sentence][word] - 1 in words}
        return len(dependents)
