"""Verb forms that a treebank lacks, in a language that makes them by adding an ending, as Turkish does.

Such a language has so many forms that few verbs occur in two that differ only in number or person.
"""

from collections import Counter, defaultdict

from headwise.agreement.paradigms import Paradigms
from headwise.agreement.words import ParadigmCell, Word

_CONTEXT = 2
"""The last letters of a form, which choose its ending: `geldi-ler`, `aldı-lar`."""
_LEAST_EXAMPLES = 20
_LEAST_VERBS = 2
_MOSTLY = 0.75
"""Of all examples, the share that only add an ending. Turkish has over 80%, and Finnish under 60%."""
_NEARLY_ALWAYS = 0.85


class Endings:
    """What is added to the third person singular. Nothing is learnt where that form is often changed in other ways."""

    def __init__(self, attested: Paradigms) -> None:
        seen: defaultdict[tuple[ParadigmCell, str, str, ParadigmCell], Counter[str]] = defaultdict(Counter)
        for lemma, cell, form in attested.usual_forms("VERB"):
            for feature in ("Number", "Person") if _is_base(cell) else ():
                for other_form, other in attested.variants(lemma, cell, feature):
                    ending = other_form.removeprefix(form) if other_form.startswith(form) else ""
                    seen[cell, form[-_CONTEXT:], feature, other][ending] += 1
        every = sum(seen.values(), Counter[str]())
        only_adds = every.total() >= _LEAST_EXAMPLES and every.total() - every[""] >= _MOSTLY * every.total()
        self._endings: dict[tuple[ParadigmCell, str, str], list[tuple[str, ParadigmCell]]] = {}
        for (cell, context, feature, other), endings in seen.items() if only_adds else ():
            ending, verbs = endings.most_common(1)[0]
            if ending and verbs >= max(_LEAST_VERBS, _NEARLY_ALWAYS * endings.total()):
                self._endings.setdefault((cell, context, feature), []).append((ending, other))

    def variants(self, word: Word, feature: str) -> list[tuple[str, ParadigmCell]]:
        endings = self._endings.get((word.cell, word.folded[-_CONTEXT:], feature), [])
        return [(word.folded + ending, cell) for ending, cell in endings]


def _is_base(verb: ParadigmCell) -> bool:
    return verb.is_finite and verb.values("Number") == {"Sing"} and verb.values("Person") == {"3"}
