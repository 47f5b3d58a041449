"""Which head finds which arc in one run, packed small, and cut down to the sentences that two runs share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headwise.runs.study_comparison import Headline, ScoredUnits, rows_by_key
from headwise.stats.bootstrap import Estimate
from headwise.stats.bootstrap_after_choice import Resamples
from headwise.studies.heads.baselines import pooled_accuracy, sum_by_sentence
from headwise.syntax.arcs import Arcs


@dataclass(frozen=True)
class FoundArcs:
    """Without roots and punctuation. The arcs are in the order of their sentences' content."""

    rows: dict[str, int]
    """Each item's rank in that order, by the keys of its sentences."""
    rank: np.ndarray
    relation: np.ndarray
    relations: Sequence[str]
    frequent: Sequence[str]
    packed: np.ndarray
    n_heads: int

    @classmethod
    def of(cls, arcs: Arcs, predictions: np.ndarray, frequent: Sequence[str]) -> "FoundArcs":
        """predictions: (word, head), in one view."""
        kept = np.flatnonzero((arcs.relation >= 0) & ~arcs.punctuation)
        kept = kept[np.argsort(arcs.rank[kept], kind="stable")]
        keys_by_item: list[list[str]] = [[] for _ in range(arcs.n_items)]
        for rank, key in zip(arcs.rank[arcs.starts], arcs.keys, strict=True):
            keys_by_item[rank].append(key)
        rows = rows_by_key(" ".join(sorted(keys)) for keys in keys_by_item)
        packed = np.packbits(predictions[kept] == arcs.governor[kept, None], axis=1)
        return cls(
            rows,
            arcs.rank[kept].astype(np.int32),
            arcs.relation[kept].astype(np.int32),
            arcs.relations,
            frequent,
            packed,
            predictions.shape[1],
        )

    @property
    def scored(self) -> ScoredUnits:
        return ScoredUnits("", self.rows, self._gains, self._sentences)

    def by_relation(self, rows: np.ndarray, relation: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As `sum_by_sentence`. Sentences are numbered within `rows`, so two runs number shared ones alike."""
        arcs = np.flatnonzero((self.relation == self.relations.index(relation)) & np.isin(self.rank, rows))
        hits = np.unpackbits(self.packed[arcs], axis=1, count=self.n_heads)
        return sum_by_sentence(np.searchsorted(np.sort(rows), self.rank[arcs]), hits)

    def present(self, rows: np.ndarray) -> list[str]:
        return [self.relations[index] for index in np.unique(self.relation[np.isin(self.rank, rows)])]

    def _gains(self, rows: np.ndarray, seed: int) -> dict[Headline, Estimate]:
        """On the same arcs two runs have the same baseline, so their gains differ as their accuracies do."""
        resamples = Resamples.of(len(rows), seed)
        choices = {name: resamples.choose(*self.by_relation(rows, name)) for name in self.present(rows)}
        parts = {"all": list(choices.values())} | {name: [choices[name]] for name in self.frequent if name in choices}
        return {(part, "gain"): pooled_accuracy(pool).map(np.squeeze) for part, pool in parts.items() if pool}

    def _sentences(self, rows: np.ndarray) -> dict[Headline, int]:
        shared = np.isin(self.rank, rows)
        ranks = {name: self.rank[shared & (self.relation == self.relations.index(name))] for name in self.frequent}
        return {(name, "gain"): len(np.unique(of_relation)) for name, of_relation in ranks.items()}
