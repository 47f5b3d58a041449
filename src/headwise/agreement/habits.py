"""How a language builds its clauses, counted in its treebank."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from headwise.agreement.sites import finite_verb, verb_group
from headwise.agreement.words import Values, Word

_OFTEN = 0.1
_OFTEN_DROPPED = 0.15


@dataclass(frozen=True)
class Habits:
    drops_subjects: bool
    """Main clauses that are not commands often have no subject."""
    participles_head_clauses: bool
    """The only verbs of a main clause are often participles, as in Hebrew's present tense and Czech's past."""
    objects_look_like_subjects: bool
    """A noun that is an object often precedes its verb and has the case of a subject."""
    converbs_take_subjects: bool
    """An adverbial clause that has no finite verb, and precedes the main verb, often has a subject of its own."""
    commas_follow_subjects: bool
    """A comma often stands after a subject that is a noun, as it does after a form of address."""
    transitives: frozenset[str]
    """The lemmas of verbs that have an object somewhere."""
    determiners: frozenset[tuple[str, Values]]
    """Each determiner's form, with each case of noun that it stands with."""
    people: frozenset[str]
    """The lemmas of nouns that may be people: they are names too, stand with one, or say or think something."""


def learn_habits(sentences: Sequence[Sequence[Word]]) -> Habits:
    words = [word for sentence in sentences for word in sentence]
    roots = [word for word in words if not word.governor]
    statements = [root for root in roots if (verb := finite_verb(root)) and verb.cell.get("Mood") != "Imp"]
    with_subject = [root for root in roots if root.children("nsubj")]
    nouns = [word for word in words if word.cell.word_class == "NOUN"]
    names = {word.lemma for word in words if word.cell.word_class == "PROPN"}
    objects = [noun for noun in nouns if noun.base_relation == "obj"]
    subjects = [(word, sentence) for sentence in sentences for word in sentence if word.base_relation == "nsubj"]
    converbs = [word for word in words if word.base_relation == "advcl" and not finite_verb(word)]
    return Habits(
        drops_subjects=_share(not root.children("nsubj", "csubj", "expl") for root in statements) > _OFTEN_DROPPED,
        participles_head_clauses=_share(map(_has_only_participles, with_subject)) > _OFTEN,
        objects_look_like_subjects=_share(map(_looks_like_subject, objects)) > _OFTEN,
        converbs_take_subjects=_share(map(_precedes_with_subject, converbs)) > _OFTEN,
        commas_follow_subjects=_share(is_set_off(*subject) for subject in subjects) > _OFTEN,
        transitives=frozenset(word.lemma for word in words if word.children("obj")),
        determiners=frozenset(
            (word.folded, noun.cell.values("Case")) for noun in nouns for word in noun.children("det")
        ),
        people=frozenset(noun.lemma for noun in nouns if noun.lemma in names or _may_be_person(noun)),
    )


def is_set_off(subject: Word, sentence: Sequence[Word]) -> bool:
    """Whether it precedes its verb, and a comma follows the noun and the rest of its name."""
    after = subject.index + 1
    while after < len(sentence) and _continues_name(sentence[after]):
        after += 1
    has_comma = after < len(sentence) and sentence[after].form == ","
    is_continued = any(word.index > after for word in subject.children("appos", "acl", "conj"))
    return has_comma and _precedes_governor(subject) and not is_continued


def _continues_name(word: Word) -> bool:
    return word.base_relation in ("flat", "compound", "appos") or word.cell.word_class == "PROPN"


def _has_only_participles(clause: Word) -> bool:
    return not finite_verb(clause) and any(verb.cell.is_participle for verb in verb_group(clause))


def _looks_like_subject(noun: Word) -> bool:
    return _precedes_governor(noun) and noun.cell.values("Case") <= {"Nom"} and not noun.children("case")


def _precedes_with_subject(clause: Word) -> bool:
    return _precedes_governor(clause) and bool(clause.children("nsubj"))


def _may_be_person(noun: Word) -> bool:
    names = noun.children("flat", "appos")
    if noun.governor and noun.base_relation in ("flat", "appos", "nmod", "compound"):
        names.append(noun.governor)
    speaks = noun.base_relation == "nsubj" and noun.governor and noun.governor.children("ccomp", "parataxis")
    return bool(speaks) or any(name.cell.word_class == "PROPN" for name in names)


def _precedes_governor(word: Word) -> bool:
    return word.governor is not None and word.index < word.governor.index


def _share(cases: Iterable[bool]) -> float:
    outcomes = list(cases)
    return sum(outcomes) / max(len(outcomes), 1)
