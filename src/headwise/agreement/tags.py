"""Where a treebank's tags say more, or less, than its words show."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from headwise.agreement.words import ParadigmCell, Values, Word

_LEAST_TOKENS = 10


def tag_gender_by_form(words: Sequence[Word]) -> None:
    """Give verbs the gender that their form shows.

    Hindi-PUD copies the subject's gender onto `है`, "is", which has none, and often leaves it off `करते`, which has.
    """
    verbs = [word for word in words if word.cell.word_class == "VERB" and word.lemma]
    forms: defaultdict[tuple[str, ParadigmCell], defaultdict[Values, Counter[str]]] = defaultdict(
        lambda: defaultdict(Counter)
    )
    for verb in verbs:
        if gender := verb.cell.values("Gender"):
            forms[verb.lemma, verb.cell.having("Gender", ())][gender][verb.folded] += 1
    unchanged, changing = set(), set()
    shown: dict[tuple[str, ParadigmCell, str], Values] = {}
    for (lemma, cell), by_gender in forms.items():
        usual = {counts.most_common(1)[0][0]: gender for gender, counts in by_gender.items()}
        if len(usual) > 1:
            changing.add(lemma)
            if len(usual) == len(by_gender):
                shown.update({(lemma, cell, form): gender for form, gender in usual.items()})
        elif len(by_gender) > 1 and all(counts.total() >= _LEAST_TOKENS for counts in by_gender.values()):
            unchanged.add(lemma)
    genderless = unchanged - changing
    for verb in verbs:
        if verb.lemma in genderless:
            verb.cell = verb.cell.having("Gender", ())
        elif gender := shown.get((verb.lemma, verb.cell, verb.folded), frozenset()):
            verb.cell = verb.cell.having("Gender", gender)


def mark_demonstratives(words: Sequence[Word]) -> None:
    """Where no word is tagged as one, take for one each singular pronoun without a type that is also a determiner."""
    if any("Dem" in word.cell.get("PronType") for word in words):
        return
    determiners = Counter(word.lemma for word in words if word.lemma and word.base_relation == "det")
    for word in words:
        cell = word.cell
        is_untyped = cell.word_class == "PRON" and not cell.get("PronType") and not cell.values("Person")
        may_be_relative = word.governor is not None and word.governor.base_relation == "acl"
        is_determiner = word.folded == word.lemma and determiners[word.lemma] >= _LEAST_TOKENS
        if is_untyped and is_determiner and cell.values("Number") == {"Sing"} and not may_be_relative:
            word.cell = cell.having("Person", "3")._replace(rest=cell.rest | {("PronType", "Dem")})
