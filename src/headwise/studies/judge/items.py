"""The pairs that a run scores: read or made, chosen, and told apart."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np
import pandas as pd

from headwise.agreement.pairs import agreement_pairs
from headwise.corpora.minimal_pairs.export import check_export, write_minimal_pairs
from headwise.corpora.minimal_pairs.pair import MinimalPairs
from headwise.errors import HeadwiseError, quote
from headwise.paths import StrPath
from headwise.report.wording import listing
from headwise.runs.inputs import MinimalPairsLike, TreebankLike, as_minimal_pairs, as_treebank
from headwise.stats.bootstrap import content_key
from headwise.studies.judge.frequency import frequency_baseline


@dataclass(frozen=True)
class Material:
    pairs: MinimalPairs
    texts: Sequence[str]
    """Grammatical sentences, in which words are counted."""
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    export_to: Path | None = None

    def by_frequency(self, scored: MinimalPairs) -> np.ndarray:
        return frequency_baseline(scored.sentences, self.texts)

    def export(self) -> None:
        if self.export_to:
            write_minimal_pairs(self.pairs, self.export_to)


def gather(
    pairs: "MinimalPairsLike | None",
    treebank: "TreebankLike | None",
    lexicon: StrPath | None,
    export_to: StrPath | None,
    limit: int | None,
) -> Material:
    if (pairs is None) == (treebank is None):
        raise HeadwiseError("Give either minimal pairs or a --treebank to make them from.")
    file = None if export_to is None else check_export(export_to)
    if treebank is not None:
        trees = as_treebank(treebank, limit)
        made, rules = agreement_pairs(trees, lexicon)
        return Material(made, [tree.written[0] for tree in trees.sentences], {"agreement_rules": rules}, file)
    if lexicon is not None:
        raise HeadwiseError("--lexicon goes with --treebank: pairs that are given need no more forms.")
    read = as_minimal_pairs(pairs, limit)
    return Material(read, [pair.good for pair in read.sentences], export_to=file)


def choose(pairs: MinimalPairs, names: Sequence[str] | None, sample: int | None, seed: int) -> MinimalPairs:
    """The sample depends on the pairs and the seed alone, so that every model is given the same."""
    kept = list(pairs.sentences)
    if names := [names] if isinstance(names, str) else names:
        known = dict.fromkeys(name for pair in kept for name in (pair.phenomenon, pair.paradigm))
        if unknown := [name for name in names if name not in known]:
            raise HeadwiseError(f"{pairs.name} has no paradigm {quote(unknown[0])}. It has {listing(known, 20)}.")
        kept = [pair for pair in kept if pair.paradigm in names or pair.phenomenon in names]
    if sample is not None and sample < len(kept):
        by_paradigm = defaultdict(list)
        order = sorted(range(len(kept)), key=lambda at: (kept[at].paradigm, kept[at].good, kept[at].bad))
        for index in random.Random(seed).sample(order, len(order)):
            by_paradigm[kept[index].paradigm].append(index)
        in_turn = [index for index in chain(*zip_longest(*by_paradigm.values())) if index is not None]
        pairs = pairs.noting(f"Scored is a sample of {sample:,} of the {len(kept):,} pairs, even over the paradigms.")
        kept = [kept[index] for index in sorted(in_turn[:sample])]
    return replace(pairs, sentences=tuple(kept), set_aside=len(pairs) - len(kept))


def describe(pairs: MinimalPairs) -> pd.DataFrame:
    """`key` is the same for the pairs of one good sentence, which are resampled together."""
    table = pd.DataFrame(
        [(p.id, p.paradigm, p.phenomenon, p.good, p.bad, p.distance, p.attractors) for p in pairs.sentences],
        columns=["pair", "paradigm", "phenomenon", "good", "bad", "distance", "attractors"],
    ).astype({"distance": float, "attractors": float})
    twins = defaultdict(list)
    for pair in pairs.sentences:
        twins[pair.good].append((pair.bad, pair.paradigm))
    return table.assign(key=table["good"].map({good: content_key(good, sorted(bad)) for good, bad in twins.items()}))
