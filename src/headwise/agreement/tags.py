"""Where a treebank's tags say more, or less, than its words show."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from headwise.agreement.words import Cell, Values, Word

_LEAST_TOKENS = 10


def clear_idle_features(words: Sequence[Word]) -> None:
    """Take gender off a verb whose form does not change with it. Hindi-PUD copies the subject's onto `है`, "is"."""
    verbs = [word for word in words if word.cell.word_class == "VERB" and word.cell.values("Gender")]
    forms: defaultdict[tuple[str, Cell], defaultdict[Values, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for verb in verbs:
        forms[verb.lemma, verb.cell.having("Gender", ())][verb.cell.values("Gender")][verb.folded] += 1
    same, changing = set(), set()
    for (lemma, _), by_gender in forms.items():
        if lemma and len(by_gender) > 1:
            if len({counts.most_common(1)[0][0] for counts in by_gender.values()}) > 1:
                changing.add(lemma)
            elif all(counts.total() >= _LEAST_TOKENS for counts in by_gender.values()):
                same.add(lemma)
    for verb in verbs:
        if verb.lemma in same and verb.lemma not in changing:
            verb.cell = verb.cell.having("Gender", ())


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
