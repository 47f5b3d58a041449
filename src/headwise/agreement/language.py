"""All that is known of a treebank's language before any pair is made."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from headwise.agreement.collectives import collective_nouns
from headwise.agreement.paradigms import Paradigms
from headwise.agreement.rules import learn_rules
from headwise.agreement.sites import (
    CONSTRUCTIONS,
    SUBJECT_VERB,
    Site,
    find_sites,
    finite_verb,
    has_typo,
    looks_edited,
    structural_doubt,
)
from headwise.agreement.spelling import Spelling, bound_words, is_plain
from headwise.agreement.unimorph import read_lexicon
from headwise.agreement.words import Cell, Values, Word, fold, read_words
from headwise.corpora.treebank import Tree

_IRREGULAR = ("Typo", "Abbr", "Foreign", "Style")
_LEAST_SHARE_OF_MOOD = 0.02
_OFTEN_UNCHANGED = 0.1
"""Of the nouns that are attested in two numbers, the share with a form that serves for both."""
_OFTEN_DROPPED = 0.15
"""Of the main clauses that are not commands, the share without a subject."""
_ANY_CLAUSE = ()
_ENDING = 3
_LEAST_WITNESSES = 4
_SAME_GENDER = 0.95


class Language:
    def __init__(self, trees: Sequence[Tree], lexicon: Path | None) -> None:
        sentences = [(tree, read_words(tree)) for tree in trees]
        every_word = [word for _, words in sentences for word in words]
        self.sites = [site for sentence in sentences for site in find_sites(*sentence)]
        self.evidence = learn_rules(self.sites)
        self.rules = [rule for rule, evidence in self.evidence.items() if evidence.holds]
        self.features = {
            name: {rule.feature for rule in self.rules if rule.construction == name} for name in CONSTRUCTIONS
        }
        self._faulty = {site.tree.id for site in self.sites if self._breaks_rule(site)}
        self._faulty.update(tree.id for tree, words in sentences if has_typo(words))
        self.attested = Paradigms((entry for sentence in sentences for entry in _entries(*sentence)), attested=True)
        listed = read_lexicon(lexicon, {word.lemma for word in every_word}) if lexicon else ()
        self.lexicon = Paradigms(listed, attested=False)
        self.spelling = Spelling(sentences)
        self.collectives = collective_nouns(self.sites)
        self.drops_subjects = _drops_subjects(every_word)
        self.is_punctuated = 2 * sum(looks_edited(words) for _, words in sentences) > len(sentences)
        self._number_is_often_hidden = self.attested.share_unchanged("NOUN", "Number") > _OFTEN_UNCHANGED
        self._moods: defaultdict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        for site in self.sites:
            if site.construction == SUBJECT_VERB:
                for kind in (_ANY_CLAUSE, _kind_of_clause(site)):
                    self._moods[kind][site.target.cell.get("Mood")] += 1
        nouns = [(fold(word.form), word.cell.values("Gender")) for word in every_word if word.cell.word_class == "NOUN"]
        self._genders_of_form: defaultdict[str, Counter[Values]] = defaultdict(Counter)
        self._genders_of_ending: defaultdict[str, Counter[Values]] = defaultdict(Counter)
        for (form, gender), count in Counter(nouns).items():
            self._genders_of_form[form][gender] = count
            self._genders_of_ending[form[-_ENDING:]][gender] += 1

    def has_fault(self, tree: Tree) -> bool:
        """A marked typo, or two words that should agree and do not: `a good portions`."""
        return tree.id in self._faulty

    def readings(self, word_class: str, form: str) -> set[Cell]:
        return {*self.attested.readings(word_class, form), *self.lexicon.readings(word_class, form)}

    def variants(self, word: Word, feature: str) -> list[tuple[str, Cell]]:
        """The word's forms with another value of the feature: the treebank's, then the lexicon's."""
        variants = self.attested.variants(word.lemma, word.cell, feature)
        cells = self.lexicon.cells(word.cell.word_class, word.lemma, fold(word.form))
        if cells := [cell for cell in cells if cell.fits(word.cell) and cell.is_finite == word.cell.is_finite]:
            # Spanish `cantamos` is present or past.
            closest = max(cells, key=lambda cell: len(cell.rest & word.cell.rest))
            variants += self.lexicon.variants(word.lemma, closest, feature)
        return [(form, cell) for form, cell in variants if form != fold(word.form) and is_plain(form)]

    def allows_mood(self, site: Site, mood: str) -> bool:
        """Whether that mood is common, as German's subjunctive is, or common in this kind of clause: `if he were`."""
        if mood in ("", "Ind", site.target.cell.get("Mood")):
            return True
        counts = self._moods[_ANY_CLAUSE], self._moods[_kind_of_clause(site)]
        return any(moods[mood] >= _LEAST_SHARE_OF_MOOD * moods.total() for moods in counts)

    def knows_number(self, noun: Word) -> bool:
        """Where many nouns hide their number (`der Franzosen`, `des Franzosen`), its other form must be known."""
        return not self._number_is_often_hidden or bool(self.variants(noun, "Number"))

    def knows_gender(self, noun: Word) -> bool:
        """One `el periodista` does not rule out `la periodista`. The form or its ending must keep to one gender."""
        form, gender = fold(noun.form), noun.cell.values("Gender")
        return any(
            genders[gender] >= max(_LEAST_WITNESSES, _SAME_GENDER * genders.total())
            for genders in (self._genders_of_form[form], self._genders_of_ending[form[-_ENDING:]])
        )

    def _breaks_rule(self, site: Site) -> bool:
        features = [
            rule.feature for rule in self.rules if (rule.construction, rule.order) == (site.construction, site.order)
        ]
        return not site.controller.cell.fits(site.target.cell, features) and not structural_doubt(site)


def _entries(tree: Tree, words: Sequence[Word]) -> Iterator[tuple[str, Cell, str]]:
    bound = bound_words(tree)
    for word in words:
        is_regular = is_plain(word.form) and not any(map(word.cell.get, _IRREGULAR))
        if word.lemma and word.index not in bound and is_regular:
            yield word.lemma, word.cell, fold(word.form)


def _kind_of_clause(site: Site) -> tuple[str, ...]:
    return site.phrase_head.base_relation, *(word.lemma for word in site.phrase_head.children("mark"))


def _drops_subjects(words: Sequence[Word]) -> bool:
    clauses = [
        word for word in words if not word.governor and (verb := finite_verb(word)) and verb.cell.get("Mood") != "Imp"
    ]
    return sum(not clause.children("nsubj", "csubj", "expl") for clause in clauses) > _OFTEN_DROPPED * len(clauses)
