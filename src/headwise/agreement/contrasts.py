"""Contrasts from a treebank: a sentence with its subject in each number, and a blank for the verb."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from headwise.agreement.doubts import form_doubt, site_doubt
from headwise.agreement.language import Language
from headwise.agreement.rules import Rule
from headwise.agreement.sites import SUBJECT_VERB, Site, finite_verb
from headwise.agreement.spelling import bound_words, written_like
from headwise.agreement.unimorph import checksums_with, find_lexicon
from headwise.agreement.words import Values, Word, fold
from headwise.corpora.contrasts import BLANK, Contrast, Contrasts, contrast
from headwise.corpora.corpus import Corpus
from headwise.corpora.treebank import Treebank
from headwise.errors import NotApplicable
from headwise.paths import StrPath

LONGEST = 60
"""Words. Each contrast is run some sixty times."""
_LEAST_SHARE_OF_NUMBER = 0.1
"""A determiner without a number, such as `the`, may stay if so many of its nouns have the new one. `a` may not."""


def agreement_contrasts(treebank: Treebank, lexicon: StrPath | None = None) -> Contrasts:
    """At most one from each sentence, so that they are independent."""
    language = Language(treebank.sentences, lexicon_file := find_lexicon(lexicon))
    numbers: defaultdict[str, Counter[Values]] = defaultdict(Counter)
    for site in language.sites:
        if site.target.base_relation == "det":
            numbers[fold(site.target.form)][site.controller.cell.values("Number")] += 1
    made: dict[tuple[str, ...], Contrast] = {}
    for site in language.sites:
        rule = Rule(site.construction, "Number", site.order)
        usable = "Number" in site.features and site.construction == SUBJECT_VERB
        usable = usable and rule in language.rules and site.tree.n_words <= LONGEST
        agrees = site.controller.cell.values("Number") & site.target.cell.values("Number")
        if usable and agrees and site.tree.words not in made and not site_doubt(language, site, rule):
            for flipped in _flip(language, site, numbers):
                made[site.tree.words] = flipped
    if not made:
        raise NotApplicable(
            f"No contrast can be made from {treebank.name}: it shows no verbs that agree with their subject in number, "
            "or too few subjects in both numbers. Give a larger treebank with lemmas and features, or your "
            "own contrasts."
        )
    note = f"The contrasts are rule-generated from {treebank.name}, and nobody has checked them."
    name, records = f"rule-generated contrasts from {treebank.name}", tuple(made.values())
    corpus = Corpus(
        name,
        records,
        treebank.skipped,
        checksums_with(treebank, lexicon_file),
        treebank.limit,
        normalized=treebank.normalized,
    )
    return corpus.noting(*treebank.notes, note)


def _flip(language: Language, site: Site, numbers: Mapping[str, Counter[Values]]) -> Iterator[Contrast]:
    """One contrast, or none where a word has no known form in the other number, or would keep the old one."""
    variants = language.variants(site.target, "Number")
    verbs = [(form, cell) for form, cell in variants if not form_doubt(language, site, form, cell)]
    text, spans = site.tree.written
    if not verbs or BLANK in text or any(word.cell.values("Number") for word in _also_agreeing(site)):
        return
    (verb, cell), subject = verbs[0], site.controller
    number, forms, bound = cell.values("Number"), {}, bound_words(site.tree, site.words)
    for word in subject, *_modifiers(subject):
        if word is not subject and not word.cell.values("Number"):
            seen = numbers.get(fold(word.form))
            if word.base_relation == "det" and not (seen and seen[number] >= _LEAST_SHARE_OF_NUMBER * seen.total()):
                return
            continue
        fitting = [form for form, other in language.variants(word, "Number") if other.values("Number") == number]
        if not fitting or word.index in bound:
            return
        forms[word.index] = written_like(text[slice(*spans[word.index])], fitting[0])
    if any(
        reading.fits(subject.cell, ["Number"])
        for reading in language.readings(subject.cell.word_class, fold(forms[subject.index]))
    ):
        return

    def spelled(changes: Mapping[int, str]) -> str:
        changed = text
        for index in sorted(changes, reverse=True):
            changed = changed[: spans[index][0]] + changes[index] + changed[spans[index][1] :]
        return changed

    blank, answer, tree = {site.target.index: BLANK}, text[slice(*spans[site.target.index])], site.tree
    name = f"{tree.id}:{site.target.index + 1}"
    yield contrast(
        name, tree.path, tree.line, spelled(blank), spelled(blank | forms), answer, written_like(answer, verb)
    )


def _modifiers(word: Word) -> Iterator[Word]:
    for modifier in word.children("det", "amod") if word.base_relation == "nsubj" else word.children("conj", "det"):
        yield modifier
        yield from _modifiers(modifier)


def _also_agreeing(site: Site) -> Iterator[Word]:
    """The words that may show the subject's number too, and would then contradict the changed one."""
    clause, subject = site.phrase_head, site.controller
    yield from subject.children("appos")
    sharing = [*subject.children("acl"), *clause.children("conj", "xcomp", "advcl")]
    for predicate in clause, *sharing:
        subjects = [word for word in predicate.children("nsubj") if "Rel" not in word.cell.get("PronType")]
        if predicate is clause or not subjects:
            parts = predicate, finite_verb(predicate), *predicate.children("aux", "cop")
            yield from (word for word in parts if word and word is not site.target)
