"""Each lemma's forms, and every way in which a form can be read."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import permutations

from headwise.agreement.words import FEATURES, ParadigmCell

# A form that is rarer than this in its cell, or a cell that is rarer than this for its form, is an annotator's slip.
_LEAST_SHARE_OF_CELL = 0.05
_LEAST_SHARE_OF_FORM = 0.01
_OFTEN_ALIKE = 0.2
"""Of the lemmas that are attested in both of two cells, the share with one form for both."""


class Paradigms:
    def __init__(self, entries: Iterable[tuple[str, ParadigmCell, str]], *, attested: bool) -> None:
        """`entries`: lemma, cell and form. `attested`: they come from running text, so they have slips and gaps."""
        counts = Counter(entries)
        in_cell: Counter[tuple[str, ParadigmCell]] = Counter()
        of_form: Counter[tuple[str, str]] = Counter()
        for (lemma, cell, form), count in counts.items():
            in_cell[lemma, cell] += count
            of_form[cell.word_class, form] += count
        self._forms: dict[tuple[str, str], dict[ParadigmCell, Counter[str]]] = {}
        self._analyses: dict[tuple[str, str], list[tuple[str, ParadigmCell]]] = {}
        for (lemma, cell, form), count in counts.items():
            least = max(
                _LEAST_SHARE_OF_CELL * in_cell[lemma, cell], _LEAST_SHARE_OF_FORM * of_form[cell.word_class, form]
            )
            if count >= least or not attested:
                self._forms.setdefault((cell.word_class, lemma), {}).setdefault(cell, Counter())[form] = count
                self._analyses.setdefault((cell.word_class, form), []).append((lemma, cell))
        self._alike = self._cells_often_alike() if attested else {}

    def cells(self, word_class: str, lemma: str, form: str) -> list[ParadigmCell]:
        return [cell for owner, cell in self._analyses.get((word_class, form), ()) if owner == lemma]

    def usual_forms(self, word_class: str) -> Iterator[tuple[str, ParadigmCell, str]]:
        """Each lemma and cell, with its most frequent form."""
        for (owner, lemma), paradigm in self._forms.items():
            if owner == word_class:
                yield from ((lemma, cell, forms.most_common(1)[0][0]) for cell, forms in paradigm.items())

    def readings(self, word_class: str, form: str) -> Iterator[ParadigmCell]:
        """The form's cells under any lemma, and those that other lemmas suggest where its own are not attested.

        `hit` may be attested as a past tense only in the plural, but other verbs show that the singular is the same.
        """
        for lemma, cell in self._analyses.get((word_class, form), ()):
            yield cell
            known = self._forms[word_class, lemma]
            yield from (other for other in self._alike.get(cell, ()) if other not in known)

    def variants(self, lemma: str, cell: ParadigmCell, feature: str) -> list[tuple[str, ParadigmCell]]:
        """The usual form of each cell that differs from this one in that feature alone, the most frequent first.

        Another feature may be unmarked on either side, as gender is in the Russian plural.
        """
        others = [name for name in FEATURES if name != feature]
        variants = [
            (*forms.most_common(1)[0], other)
            for other, forms in self._forms.get((cell.word_class, lemma), {}).items()
            if other.rest == cell.rest and other.clashes(cell, feature) and other.fits(cell, others)
        ]
        return [(form, other) for form, _, other in sorted(variants, key=lambda variant: (-variant[1], variant[0]))]

    def share_unchanged(self, word_class: str, feature: str) -> float:
        """Of the lemmas that have two values of the feature, the share with one form for both."""
        unchanged = []
        for paradigm in (paradigm for (owner, _), paradigm in self._forms.items() if owner == word_class):
            if cells := [pair for pair in permutations(paradigm, 2) if pair[0].clashes(pair[1], feature)]:
                unchanged.append(any(paradigm[cell].keys() & paradigm[other].keys() for cell, other in cells))
        return sum(unchanged) / max(len(unchanged), 1)

    def _cells_often_alike(self) -> dict[ParadigmCell, list[ParadigmCell]]:
        both: Counter[tuple[ParadigmCell, ParadigmCell]] = Counter()
        same: Counter[tuple[ParadigmCell, ParadigmCell]] = Counter()
        for (word_class, _), paradigm in self._forms.items():
            for cell, other in permutations(paradigm, 2) if word_class in ("VERB", "NOUN", "ADJ", "DET") else ():
                if _are_comparable(cell, other):
                    both[cell, other] += 1
                    same[cell, other] += not paradigm[cell].keys().isdisjoint(paradigm[other])
        alike = defaultdict(list)
        for (cell, other), count in same.items():
            if count >= max(2, _OFTEN_ALIKE * both[cell, other]):
                alike[cell].append(other)
        return alike


def _are_comparable(cell: ParadigmCell, other: ParadigmCell) -> bool:
    """A noun keeps its gender. A cell with a feature missing is the same cell, less well annotated."""
    if cell.word_class == "NOUN":
        return [*map(bool, cell.agreement)] == [*map(bool, other.agreement)] and not cell.clashes(other, "Gender")
    features = ("Number", "Gender") if cell.word_class == "VERB" else ("Number",)
    return all(other.values(feature) or not cell.values(feature) for feature in features)
