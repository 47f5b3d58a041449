"""All that is known of a treebank's language before any pair is made."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from headwise.agreement.collectives import collective_nouns
from headwise.agreement.endings import Endings
from headwise.agreement.habits import learn_habits
from headwise.agreement.paradigms import Paradigms
from headwise.agreement.rules import Rule, is_speakers_number, learn_rules
from headwise.agreement.sites import (
    CONSTRUCTIONS,
    SUBJECT_VERB,
    Site,
    find_sites,
    has_typo,
    looks_edited,
    structural_doubt,
    verb_group,
)
from headwise.agreement.spelling import Spelling, bound_words, has_reading_aids, is_plain
from headwise.agreement.tags import mark_demonstratives, tag_gender_by_form
from headwise.agreement.unimorph import read_lexicon
from headwise.agreement.words import ParadigmCell, Values, Word, has_dotless_i, read_words
from headwise.corpora.treebanks.tree import Tree

_IRREGULAR = ("Typo", "Abbr", "Foreign", "Style")
_LEAST_SHARE_OF_MOOD = 0.02
_OFTEN_UNCHANGED = 0.1
"""Of the nouns that are attested in two numbers, the share with a form that serves for both."""
_ANY_CLAUSE = ()
_ENDING = 3
_LEAST_WITNESSES = 4
_SAME_GENDER = 0.95


class Language:
    def __init__(self, trees: Sequence[Tree], lexicon: Path | None) -> None:
        self.dotless_i = has_dotless_i(trees)
        sentences = [(tree, read_words(tree, self.dotless_i)) for tree in trees]
        every_word = [word for _, words in sentences for word in words]
        tag_gender_by_form(every_word)
        mark_demonstratives(every_word)
        self.attested = Paradigms((entry for sentence in sentences for entry in _entries(*sentence)), attested=True)
        self.lexicon = Paradigms(read_lexicon(lexicon, every_word, self.dotless_i) if lexicon else (), attested=False)
        self._endings = Endings(self.attested)
        self.words = every_word
        self.habits = learn_habits([words for _, words in sentences])
        self.sites = [site for sentence in sentences for site in find_sites(*sentence, self._agreeing_verb)]
        self.evidence = learn_rules(self.sites)
        self.rules = [rule for rule, evidence in self.evidence.items() if evidence.holds]
        self._features = {
            name: {rule.feature for rule in self.rules if rule.construction == name} for name in CONSTRUCTIONS
        }
        self._faulty = {site.tree.id for site in self.sites if self._breaks_rule(site)}
        self._faulty.update(tree.id for tree, words in sentences if has_typo(words))
        self.spelling = Spelling(sentences)
        self.collectives = collective_nouns(self.sites)
        self.is_punctuated = 2 * sum(looks_edited(words) for _, words in sentences) > len(sentences)
        self._number_is_often_hidden = self.attested.share_unchanged("NOUN", "Number") > _OFTEN_UNCHANGED
        self._moods: defaultdict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        for site in self.sites:
            if site.construction == SUBJECT_VERB and "Number" in site.features:
                for kind in (_ANY_CLAUSE, _kind_of_clause(site)):
                    self._moods[kind][site.target.cell.get("Mood")] += 1
        nouns = [(word.folded, word.cell.values("Gender")) for word in every_word if word.cell.word_class == "NOUN"]
        self._genders_of_form: defaultdict[str, Counter[Values]] = defaultdict(Counter)
        self._genders_of_ending: defaultdict[str, Counter[Values]] = defaultdict(Counter)
        for (form, gender), count in Counter(nouns).items():
            self._genders_of_form[form][gender] = count
            self._genders_of_ending[form[-_ENDING:]][gender] += 1

    def has_fault(self, tree: Tree) -> bool:
        """A marked typo, or two words that should agree and do not: `a good portions`."""
        return tree.id in self._faulty

    def heads_clauses(self, verb: ParadigmCell) -> bool:
        """Hebrew's present tense and Czech's past tense are participles that need no auxiliary."""
        return verb.is_finite or (verb.is_participle and self.habits.participles_head_clauses)

    def is_optional(self, site: Site, controller: ParadigmCell, feature: str) -> bool:
        """Whether a rule that holds here does not hold for this controller's value."""
        if is_speakers_number(controller, feature):
            return False
        evidence = self.evidence.get(Rule(site.construction, feature, site.order))
        return evidence is not None and evidence.is_optional_for(controller.values(feature))

    def plural_is_a_choice(self, site: Site) -> bool:
        """A verb that need not be plural after a plural subject can be so after a singular one, to show respect."""
        evidence = self.evidence[Rule(site.construction, "Number", site.order)]
        return site.construction == SUBJECT_VERB and evidence.is_optional_for(frozenset(["Plur"]))

    def required_features(self, site: Site, controller: ParadigmCell) -> list[str]:
        """Those in which a word must agree with this controller."""
        return [name for name in self._features[site.construction] if not self.is_optional(site, controller, name)]

    def readings(self, word_class: str, form: str) -> set[ParadigmCell]:
        return {*self.attested.readings(word_class, form), *self.lexicon.readings(word_class, form)}

    def variants(self, word: Word, feature: str) -> list[tuple[str, ParadigmCell]]:
        """Its forms with another value of the feature: the treebank's and the lexicon's, or else regular ones."""
        variants = self.attested.variants(word.lemma, word.cell, feature)
        cells = self.lexicon.cells(word.cell.word_class, word.lemma, word.folded)
        fitting = [cell for cell in cells if cell.fits(word.cell)]
        alike = [cell for cell in fitting if cell.is_finite == word.cell.is_finite]
        # What one source calls a tense the other may call a participle: Hindi's past, Hebrew's present.
        if cells := alike or [cell for cell in fitting if cell.is_finite or cell.is_participle]:
            # Spanish `cantamos` is present or past.
            closest = max(cells, key=lambda cell: len(cell.rest & word.cell.rest))
            variants += self.lexicon.variants(word.lemma, closest, feature)
        variants = variants or self._endings.variants(word, feature)
        if not has_reading_aids(word.form):
            variants = [(form, cell) for form, cell in variants if not has_reading_aids(form)]
        return [(form, cell) for form, cell in variants if form != word.folded and is_plain(form)]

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
        form, gender = noun.folded, noun.cell.values("Gender")
        return any(
            genders[gender] >= max(_LEAST_WITNESSES, _SAME_GENDER * genders.total())
            for genders in (self._genders_of_form[form], self._genders_of_ending[form[-_ENDING:]])
        )

    def keeps_gender(self, noun: Word) -> bool:
        """Whether the treebank gives this form no other gender, however seldom it has it."""
        return len(self._genders_of_form[noun.folded]) == 1

    def _agreeing_verb(self, predicate: Word, feature: str) -> Word | None:
        """The first verb of the clause that is known to change with the feature, or else the first that has it."""
        verbs = [word for word in verb_group(predicate) if self.heads_clauses(word.cell)]
        verbs.sort(key=lambda verb: not verb.cell.is_finite)
        marked = [verb for verb in verbs if verb.cell.values(feature)]
        for verb in marked:
            if any(form != verb.folded for form, _ in self.attested.variants(verb.lemma, verb.cell, feature)):
                return verb
        return next(iter(marked or verbs), None)

    def _breaks_rule(self, site: Site) -> bool:
        features = [
            feature
            for feature in site.features
            if Rule(site.construction, feature, site.order) in self.rules
            and not self.is_optional(site, site.controller.cell, feature)
        ]
        return not site.controller.cell.fits(site.target.cell, features) and not structural_doubt(site)


def _entries(tree: Tree, words: Sequence[Word]) -> Iterator[tuple[str, ParadigmCell, str]]:
    bound = bound_words(tree, words)
    for word in words:
        is_regular = is_plain(word.form) and not any(map(word.cell.get, _IRREGULAR))
        if word.lemma and word.index not in bound and is_regular:
            yield word.lemma, word.cell, word.folded


def _kind_of_clause(site: Site) -> tuple[str, ...]:
    return site.phrase_head.base_relation, *(word.lemma for word in site.phrase_head.children("mark"))
