"""The minimal pairs that a tracker scores: given, or made from a treebank."""

from collections import Counter
from dataclasses import replace
from typing import Any

from headwise.agreement.pairs import agreement_pairs
from headwise.corpora.corpus import Corpus
from headwise.corpora.io.files import find_files
from headwise.corpora.minimal_pairs.pair import MinimalPairs
from headwise.corpora.treebanks import conllu
from headwise.corpora.treebanks.tree import Tree
from headwise.errors import HeadwiseError
from headwise.runs.inputs import as_minimal_pairs, as_treebank


def tracked_pairs(given: Any, limit: int | None) -> tuple[MinimalPairs, list[str]]:
    """The pairs, and the grammatical sentences in which the baseline counts words.

    `limit` is of each paradigm of each phenomenon, so that it drops no group that the report would show.
    """
    if _is_treebank(given):
        treebank = as_treebank(given, None)
        pairs, _ = agreement_pairs(treebank)
        return _first_of_each(pairs, limit), [tree.written[0] for tree in treebank.sentences]
    pairs = _first_of_each(as_minimal_pairs(given[0] if _is_pairs_with_rules(given) else given, None), limit)
    return pairs, [pair.good for pair in pairs.sentences]


def _first_of_each(pairs: MinimalPairs, limit: int | None) -> MinimalPairs:
    seen, kept = Counter[tuple[str, str]](), []
    for pair in pairs.sentences:
        group = pair.phenomenon, pair.paradigm
        seen[group] += 1
        if limit is None or seen[group] <= limit:
            kept.append(pair)
    if limit is None or len(kept) == len(pairs):
        return pairs
    return replace(pairs.only(kept), limit=int(limit))


def is_from_treebank(given: Any) -> bool:
    return _is_pairs_with_rules(given) or _is_treebank(given)


def _is_pairs_with_rules(given: Any) -> bool:
    """As `agreement_pairs` returns them."""
    return (
        isinstance(given, tuple) and len(given) == 2 and isinstance(given[0], Corpus) and hasattr(given[1], "columns")
    )


def _is_treebank(given: Any) -> bool:
    records = given.sentences if isinstance(given, Corpus) else given
    if isinstance(records, list | tuple) and records and isinstance(records[0], Tree):
        return True
    try:
        files = find_files(given, conllu.SUFFIXES)
    except HeadwiseError:  # the reader of pairs will say what is wrong, if anything is
        return False
    return bool(files) and all(file.name.lower().removesuffix(".gz").endswith(conllu.SUFFIXES) for file in files)
