"""The sentence after a move: the same words and tree, with its spaces and its first capital where they belong."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from headwise.corpora.treebanks.tree import Tree
from headwise.studies.reorder.moves import Move
from headwise.studies.reorder.phrases import PhraseStructure

T = TypeVar("T")


class Capitals:
    """Which words have a capital wherever they stand, as the treebank shows in the middle of its sentences."""

    def __init__(self, parses: Sequence[PhraseStructure]) -> None:
        self._lead: Counter[tuple[str, str] | str] = Counter()
        """By how many the capitals outnumber the small letters, for a word and for a part of speech."""
        for parse in parses:
            for index, (word, upos) in enumerate(zip(parse.tree.words, parse.upos, strict=True)):
                if index and not parse.is_punctuation(index - 1):
                    for key in (word.lower(), upos), upos:
                        self._lead[key] += word[0].isupper() - word[0].islower()
        # Turkish and its kin pair i with İ, and ı with I.
        dotless = sum("ı" in "".join(parse.tree.words) for parse in parses) > len(parses) / 4
        self._lower = str.maketrans("Iİ", "ıi" if dotless else "ii")
        self._upper = str.maketrans("i", "İ" if dotless else "I")

    def belongs_to(self, parse: PhraseStructure, index: int) -> bool:
        """As to a name, an acronym, `I`, or a German noun."""
        word, upos = parse.tree.words[index], parse.upos[index]
        if upos == "PROPN" or word[1:] != word[1:].lower() or (word, upos) == ("I", "PRON"):
            return True
        if lead := self._lead[word.lower(), upos]:
            return lead > 0
        return self._lead[upos] > 0 or "".join(parse.tree.lemmas[index : index + 1])[:1].isupper()

    def lowered(self, word: str) -> str:
        return word[0].translate(self._lower).lower() + word[1:]

    def raised(self, word: str) -> str:
        """`iPhone` stays as it is."""
        return word[0].translate(self._upper).title() + word[1:] if word.islower() else word


def rewrite(parse: PhraseStructure, move: Move, capitals: Capitals) -> Tree:
    tree, recase = parse.tree, _recasing(parse, move, capitals)
    order = sorted(range(tree.n_words), key=move.place)

    def reordered(values: Sequence[T]) -> tuple[T, ...]:
        return tuple(values[word] for word in order) if values else ()

    # The spaces at the cuts stay where they are, so a stop still clings to whichever word now comes last.
    ending_at = {token.end: token for token in tree.tokens}
    gaps = {move.first.stop: move.second.stop, move.second.stop: move.first.stop}
    tokens = []
    for token in sorted(tree.tokens, key=lambda token: move.place(token.start)):
        start, gap = move.place(token.start), ending_at[gaps.get(token.end, token.end)]
        form = recase.get(token.start, str)(token.form)
        tokens.append(gap._replace(form=form, start=start, end=start + token.end - token.start))
    return replace(
        tree,
        words=reordered([recase.get(index, str)(word) for index, word in enumerate(tree.words)]),
        governors=reordered([move.place(governor - 1) + 1 for governor in tree.governors]),
        relations=reordered(tree.relations),
        lemmas=reordered(tree.lemmas),
        tags=reordered(tree.tags),
        tokens=tuple(tokens),
    )


def _recasing(parse: PhraseStructure, move: Move, capitals: Capitals) -> dict[int, Callable[[str], str]]:
    """What to do to the word that opened the sentence, or a quoted one, and to the word that takes its place."""
    old, new = (next((w for w in part if not parse.is_punctuation(w)), part[0]) for part in (move.first, move.second))
    initial = next(token.form for token in parse.tokens if token.end > old)[0]
    by_place = initial.isupper() and not capitals.belongs_to(parse, old)
    opens = all(map(parse.is_punctuation, range(old)))
    if initial.islower() or not (opens or (by_place and parse.is_punctuation(old - 1))):
        return {}
    return {new: capitals.raised} | ({old: capitals.lowered} if by_place else {})
