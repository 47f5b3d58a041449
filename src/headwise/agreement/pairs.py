"""Minimal pairs from a treebank: each sentence, beside itself with one word that does not agree."""

from collections import Counter, defaultdict
from collections.abc import Container, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from headwise.agreement.doubts import REASONS, form_doubt, site_doubt
from headwise.agreement.language import Language
from headwise.agreement.rules import LEAST_ARCS, NEARLY_ALWAYS, Rule
from headwise.agreement.sites import CONSTRUCTIONS, Site
from headwise.agreement.spelling import rewrite
from headwise.agreement.unimorph import checksums_with, find_lexicon
from headwise.agreement.words import NOMINALS
from headwise.corpora.corpus import Corpus
from headwise.corpora.minimal_pairs.pair import MinimalPair, MinimalPairs, minimal_pair
from headwise.corpora.treebank import Treebank
from headwise.errors import HeadwiseError, NotApplicable
from headwise.paths import StrPath

if TYPE_CHECKING:
    import pandas as pd


def agreement_pairs(treebank: Treebank, lexicon: StrPath | None = None) -> tuple[MinimalPairs, "pd.DataFrame"]:
    """Make minimal pairs that break agreement, wherever the treebank shows that its language agrees.

    Args:
        treebank: from `load_treebank`, with lemmas, parts of speech and features as in Universal Dependencies.
        lexicon: a UniMorph file, for forms that the treebank does not attest.

    Returns:
        The rule-generated pairs, and a table with a row for each construction, feature and word order. It says
        how often the two words agree, whether pairs were made there, and how many were left out for each reason.
    """
    if not isinstance(treebank, Corpus):
        raise HeadwiseError(f"Expected a treebank, not {type(treebank).__name__}. Read it with load_treebank first.")
    lexicon_file = find_lexicon(lexicon)
    language = Language(treebank.sentences, lexicon_file)
    if not language.rules:
        raise NotApplicable(_no_agreement(treebank.name, language))
    pairs: dict[tuple[str, str], MinimalPair] = {}
    outcomes: defaultdict[Rule, Counter[str]] = defaultdict(Counter)
    for site in language.sites:
        for feature in CONSTRUCTIONS[site.construction]:
            rule = Rule(site.construction, feature, site.order)
            if rule in language.rules and site.controller.cell.values(feature) & site.target.cell.values(feature):
                pair = site_doubt(language, site, rule) or _make_pair(language, site, feature, pairs)
                outcomes[rule][pair if isinstance(pair, str) else "pairs"] += 1
                if not isinstance(pair, str):
                    pairs[pair.good, pair.bad] = pair
    if not pairs:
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
    corpus = Corpus(name, tuple(pairs.values()), treebank.skipped, checksums, treebank.limit)
    corpus = replace(corpus, normalized=treebank.normalized).noting(*treebank.notes, note)
    return corpus, _table(language, outcomes)


def _make_pair(language: Language, site: Site, feature: str, made: Container[tuple[str, str]]) -> MinimalPair | str:
    """With the first form that leaves no doubt, or else the doubt about the first form."""
    doubts = []
    for form, cell in language.variants(site.target, feature):
        good, bad = rewrite(site, form)
        if doubt := form_doubt(language, site, form, cell) or ("repeated" if (good, bad) in made else None):
            doubts.append(doubt)
            continue
        nominals = (word.cell for word in site.between if word.cell.word_class in NOMINALS)
        attractors = sum(bool(nominal.values(feature) & cell.values(feature)) for nominal in nominals)
        tree, paradigm = site.tree, f"{site.construction} {feature.lower()}"
        pair_id = f"{tree.id}:{site.target.index + 1}:{feature.lower()}"
        distance = abs(site.target.index - site.controller.index)
        return minimal_pair(pair_id, tree.path, tree.line, good, bad, paradigm, site.construction, distance, attractors)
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
