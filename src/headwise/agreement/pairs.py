"""Minimal pairs from a treebank: each sentence, beside itself with one word that does not agree."""

from collections import Counter, defaultdict
from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from headwise.agreement.doubts import REASONS, form_doubt, site_doubt
from headwise.agreement.language import Language
from headwise.agreement.rules import LEAST_ARCS, NEARLY_ALWAYS, Rule
from headwise.agreement.sites import CONSTRUCTIONS, Site
from headwise.agreement.spelling import written_like
from headwise.agreement.unimorph import checksums_with, find_lexicon
from headwise.agreement.words import NOMINALS, Values
from headwise.corpora.corpus import Corpus
from headwise.corpora.minimal_pairs.pair import MinimalPair, MinimalPairs, minimal_pair
from headwise.corpora.origin import CorpusSource
from headwise.corpora.treebank import Tree, Treebank, load_treebank
from headwise.errors import HeadwiseError, NotApplicable
from headwise.paths import StrPath

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, slots=True)
class Violation:
    """A minimal pair, with what it was made from."""

    pair: MinimalPair
    site: Site
    feature: str
    """`Number`, `Person`, `Gender` or `Case`."""
    good_value: Values
    """The value that the controller and the good form share."""
    bad_value: Values
    span: tuple[int, int]
    """The target's characters in `pair.good`."""
    bad_form: str
    """What stands there in `pair.bad`, with its capitals."""


@dataclass(frozen=True)
class Violations:
    each: tuple[Violation, ...]
    pairs: MinimalPairs
    """Their pairs in the same order, with the notes and checksums."""
    rules: "pd.DataFrame"


def agreement_pairs(
    treebank: "CorpusSource | Treebank", lexicon: StrPath | None = None
) -> tuple[MinimalPairs, "pd.DataFrame"]:
    """Make minimal pairs that break agreement, wherever the treebank shows that its language agrees.

    Args:
        treebank: a path or a name, or what `load_treebank` returns. It needs lemmas, parts of speech and features as
            in Universal Dependencies.
        lexicon: a UniMorph file, for forms that the treebank does not attest.

    Returns:
        The rule-generated pairs, and a table with a row for each construction, feature and word order. It says
        how often the two words agree, whether pairs were made there, and how many were left out for each reason.
    """
    violations = agreement_violations(_whole_trees(treebank), lexicon)
    return violations.pairs, violations.rules


def agreement_violations(
    treebank: Treebank, lexicon: StrPath | None = None, construction: str | None = None
) -> Violations:
    """The pairs of one construction or of all. Where there are none, `NotApplicable` names the cause."""
    lexicon_file = find_lexicon(lexicon)
    language = Language(treebank.sentences, lexicon_file)
    rules = [rule for rule in language.rules if construction in (None, rule.construction)]
    if not rules:
        raise NotApplicable(_no_agreement(treebank.name, language))
    made: dict[tuple[str, str], Violation] = {}
    outcomes: defaultdict[Rule, Counter[str]] = defaultdict(Counter)
    for site in language.sites:
        for feature in CONSTRUCTIONS[site.construction]:
            rule = Rule(site.construction, feature, site.order)
            if rule in rules and site.controller.cell.values(feature) & site.target.cell.values(feature):
                outcome = site_doubt(language, site, rule) or _violate(language, site, feature, made)
                outcomes[rule][outcome if isinstance(outcome, str) else "pairs"] += 1
                if not isinstance(outcome, str):
                    made[outcome.pair.good, outcome.pair.bad] = outcome
    if not made:
        reasons = ", ".join(
            f"{name} {count:,}" for name, count in sum(outcomes.values(), Counter[str]()).most_common(3)
        )
        raise NotApplicable(
            f"{treebank.name} shows agreement, but no pair can be made from it (left out: {reasons}). "
            "Give a larger treebank with lemmas, or more forms in a lexicon."
        )
    note = (
        f"The minimal pairs are rule-generated from {treebank.name}, and nobody has checked them. "
        "A few bad sentences may be grammatical, and a few good ones not."
    )
    checksums = checksums_with(treebank, lexicon_file)
    name = f"rule-generated pairs from {treebank.name}"
    pairs = tuple(violation.pair for violation in made.values())
    corpus = Corpus(name, pairs, treebank.skipped, checksums, treebank.limit)
    corpus = replace(corpus, normalized=treebank.normalized).noting(*treebank.notes, note)
    return Violations(tuple(made.values()), corpus, _table(language, outcomes))


def _whole_trees(source: "CorpusSource | Treebank") -> Treebank:
    treebank = source if isinstance(source, Corpus) else load_treebank(source)
    if not isinstance(treebank.sentences[0], Tree):
        raise HeadwiseError(f"{treebank.name} was not read as trees. Read it with load_treebank.")
    if any(tree.is_partial for tree in treebank.sentences):
        raise HeadwiseError(f"{treebank.name} has only some of its arcs. Agreement pairs need whole trees.")
    return treebank


def _violate(language: Language, site: Site, feature: str, made: Container[tuple[str, str]]) -> Violation | str:
    """With the first form that leaves no doubt, or else the doubt about the first form."""
    doubts = []
    for form, cell in language.variants(site.target, feature):
        good, spans = site.tree.written
        start, end = spans[site.target.index]
        bad_form = written_like(good[start:end], form)
        bad = good[:start] + bad_form + good[end:]
        if doubt := form_doubt(language, site, form, cell) or ("repeated" if (good, bad) in made else None):
            doubts.append(doubt)
            continue
        nominals = (word.cell for word in site.between if word.cell.word_class in NOMINALS)
        attractors = sum(bool(nominal.values(feature) & cell.values(feature)) for nominal in nominals)
        tree, paradigm = site.tree, f"{site.construction} {feature.lower()}"
        pair_id = f"{tree.id}:{site.target.index + 1}:{feature.lower()}"
        distance = abs(site.target.index - site.controller.index)
        pair = minimal_pair(pair_id, tree.path, tree.line, good, bad, paradigm, site.construction, distance, attractors)
        shared = site.controller.cell.values(feature) & site.target.cell.values(feature)
        return Violation(pair, site, feature, shared, cell.values(feature), (start, end), bad_form)
    return doubts[0] if doubts else "no_other_form"


def _table(language: Language, outcomes: Mapping[Rule, Counter[str]]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(
        {
            "construction": rule.construction,
            "feature": rule.feature.lower(),
            "order": rule.order,
            "arcs": evidence.arcs,
            "agreeing": evidence.agreeing,
            "share": evidence.agreeing / evidence.arcs,
            "chance": evidence.chance,
            "used": evidence.holds,
            **{outcome: outcomes[rule][outcome] for outcome in ("pairs", *REASONS)},
        }
        for rule, evidence in language.evidence.items()
    )


def _no_agreement(name: str, language: Language) -> str:
    if language.evidence:
        rule, evidence = max(language.evidence.items(), key=lambda entry: entry[1].arcs)
        cause = (
            f"A rule needs {LEAST_ARCS} arcs, of which {NEARLY_ALWAYS:.0%} agree, well above chance. The one with most "
            f"arcs, {rule.construction} {rule.feature.lower()}, has {evidence.arcs:,}, of which "
            f"{evidence.agreeing / evidence.arcs:.0%} agree, and {evidence.chance:.0%} would by chance."
        )
    else:
        cause = "No subject and verb, and no noun and its determiner or adjective, are both marked for number, person, "
        cause += "gender or case."
    return (
        f"{name} shows no agreement, so no minimal pairs can be made from it. {cause} If the language does agree, give "
        "a larger treebank with the relations and features of Universal Dependencies. Otherwise give your own pairs."
    )
