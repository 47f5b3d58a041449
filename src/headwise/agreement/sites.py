"""Where in a sentence one word may agree with another, and where the structure makes that doubtful."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from headwise.agreement.words import NOMINALS, NOUNS, SUBJECT_LAYER, Word
from headwise.corpora.treebanks.tree import Tree

SUBJECT_VERB, DETERMINER_NOUN, ADJECTIVE_NOUN = "subject-verb", "determiner-noun", "adjective-noun"
CONSTRUCTIONS = {
    SUBJECT_VERB: ("Number", "Person", "Gender"),
    DETERMINER_NOUN: ("Number", "Gender", "Case"),
    ADJECTIVE_NOUN: ("Number", "Gender", "Case"),
}
_MODIFIERS = {("det", "DET"): DETERMINER_NOUN, ("amod", "ADJ"): ADJECTIVE_NOUN}
_EXPLETIVES = ("expl", "expl:subj", "expl:impers")
_SUBJECT_CASES = {"Nom", "Abs", "Erg"}
_CASES_OF_LAYER = {"erg": {"Erg"}, "abs": {"Abs", "Nom"}}


@dataclass(frozen=True, slots=True)
class Site:
    construction: str
    tree: Tree
    words: Sequence[Word]
    controller: Word
    """The subject or the noun, which decides the value."""
    target: Word
    """The word that agrees with it, and that the bad sentence changes."""
    phrase_head: Word
    """The clause's predicate, or the noun."""
    features: tuple[str, ...]
    """Those that are tested on this target. A Hindi participle shows gender, and its auxiliary shows person."""

    @property
    def order(self) -> str:
        controller = "subject" if self.construction == SUBJECT_VERB else "noun"
        return f"{controller} {'first' if self.controller.index < self.target.index else 'last'}"

    @property
    def between(self) -> Sequence[Word]:
        first, last = sorted((self.controller.index, self.target.index))
        return self.words[first + 1 : last]


def find_sites(tree: Tree, words: Sequence[Word], agreeing_verb: Callable[[Word, str], Word | None]) -> Iterator[Site]:
    """`agreeing_verb` gives the verb of a predicate that shows a feature."""
    for word in words:
        if not (governor := word.governor):
            continue
        if word.base_relation == "nsubj" and word.cell.word_class in NOMINALS:
            shown: dict[Word, list[str]] = {}
            for feature in CONSTRUCTIONS[SUBJECT_VERB]:
                if verb := agreeing_verb(governor, feature):
                    shown.setdefault(verb, []).append(feature)
            for verb, features in shown.items():
                yield Site(SUBJECT_VERB, tree, words, word, verb, governor, tuple(features))
        construction = _MODIFIERS.get((word.base_relation, word.cell.word_class))
        if construction and governor.cell.word_class in NOUNS:
            yield Site(construction, tree, words, governor, word, governor, CONSTRUCTIONS[construction])


def verb_group(predicate: Word) -> list[Word]:
    return [*predicate.children("aux", "cop"), predicate]


def finite_verb(predicate: Word) -> Word | None:
    """The finite auxiliary or copula if there is one, or else the predicate if it is finite."""
    return next((word for word in verb_group(predicate) if word.cell.is_finite), None)


def structural_doubt(site: Site) -> str | None:
    """Why languages that do agree often do not here. Such sites are no evidence on the language either."""
    controller, target = site.controller, site.target
    if controller.children("conj") or (site.construction != SUBJECT_VERB and target.children("conj")):
        return "conjoined"
    if controller.children("nummod") or any(word.relation.endswith("gov") for word in controller.dependents):
        return "numeral"
    if site.construction != SUBJECT_VERB:
        return "conjoined" if controller.base_relation == "conj" else None
    clause = site.phrase_head
    if any(word.relation in _EXPLETIVES for word in clause.dependents):
        return "expletive"
    case = controller.cell.values("Case")
    subject_cases = _CASES_OF_LAYER.get(target.cell.get(SUBJECT_LAYER), _SUBJECT_CASES)
    is_oblique = controller.children("case") or (case and case.isdisjoint(subject_cases))
    # Relative, interrogative and indefinite pronouns take their values from elsewhere: `who is`, `who are`.
    kind = controller.cell.get("PronType") or ("Prs" if controller.cell.values("Person") else "")
    is_vague = controller.cell.word_class == "PRON" and kind not in ("Prs", "Dem")
    if is_oblique or is_vague or len(clause.children("nsubj", "csubj")) > 1 or target.cell.get("Mood") == "Imp":
        return "unusual_subject"
    return None


def has_typo(words: Sequence[Word]) -> bool:
    """A sentence with one is not a good sentence, wherever it stands."""
    return any(word.cell.get("Typo") or word.base_relation in ("goeswith", "reparandum") for word in words)


def looks_edited(words: Sequence[Word]) -> bool:
    """Web text marks few of its faults. They gather in run-on sentences and those without a capital or an end mark."""
    for word in words:
        if word.base_relation in ("parataxis", "list") and word.governor:
            first, last = sorted((word.index, word.governor.index))
            if not any(between.relation == "punct" for between in words[first:last]):
                return False
    opening = next((word.form for word in words if word.relation != "punct"), "")
    return not opening[:1].islower() and words[-1].relation == "punct"
