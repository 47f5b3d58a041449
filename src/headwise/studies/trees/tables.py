"""From each sentence's parse to the tables of one training and one test treebank."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from headwise.stats.bootstrap import Estimate, group_means
from headwise.stats.items import Items
from headwise.studies.trees.decoding import Undirected
from headwise.studies.trees.measures import METRICS, Sizes, bearing_on, measure
from headwise.studies.trees.scoring import DecodedSentence, Fitted
from headwise.studies.trees.sentences import StoredSentence

_ARC_LENGTHS = {"1": 1, "2": 2, "3": 3, "4-6": 6, "7+": np.inf}


@dataclass(frozen=True)
class ScoredTrees:
    sentences: Sequence[StoredSentence]
    parses: Sequence[DecodedSentence]
    best_rows: Sequence[Mapping[str, int]]
    """For each sentence, the layer that its fold chose for each measure."""

    @property
    def metrics(self) -> list[str]:
        return list(self.best_rows[0])

    def by_layer(self, metric: str) -> np.ndarray:
        return np.array([parse.sums[METRICS.index(metric)] for parse in self.parses])

    def at_best(self, metric: str) -> np.ndarray:
        return self.by_layer(metric)[np.arange(len(self.parses)), [rows[metric] for rows in self.best_rows]]


def scores(
    scored: ScoredTrees, chain: Sequence[np.ndarray], untrained: Sequence[ScoredTrees], layers: Sequence[int], seed: int
) -> dict[str, pd.DataFrame]:
    sizes, by_layer, best, baselines = _sizes(scored.sentences), [], [], []
    by_chain = dict(zip(METRICS, np.transpose(chain), strict=True))
    for metric in scored.metrics:
        sums, about = scored.by_layer(metric), {"metric": metric, "sentences": bearing_on(metric, sizes)}
        rivals = {"chain": by_chain[metric], "layer_0": sums[:, 0]}
        rivals |= {"untrained": untrained[0].at_best(metric)} if untrained else {}
        every = measure(metric, np.column_stack([scored.at_best(metric), sums, *rivals.values()]), sizes, seed)
        chosen, of_layers, of_rivals = (
            _part(every, *ends) for ends in ((0, 1), (1, len(layers) + 1), (len(layers) + 1, None))
        )
        behind = (of_layers - chosen).columns("difference", "difference_")
        by_layer.append(pd.DataFrame({"layer": layers} | about | of_layers.columns("value") | behind))
        counts = Counter(layers[rows[metric]] for rows in scored.best_rows)
        where = {"layer": counts.most_common(1)[0][0], "layers": " ".join(map(str, sorted(counts)))}
        best.append(pd.DataFrame(about | where | chosen.columns("value")))
        gains = (chosen - of_rivals).columns("gain", "gain_")
        baselines.append(pd.DataFrame({"baseline": list(rivals)} | about | of_rivals.columns("value") | gains))
    made = {"tree_scores": by_layer, "best_scores": best, "baselines": baselines}
    return {name: pd.concat(parts).dropna(subset="value") for name, parts in made.items()}


def sentence_scores(scored: ScoredTrees) -> pd.DataFrame:
    arcs, lengths, _ = _sizes(scored.sentences)
    about = {"sentence": [s.tree.id for s in scored.sentences], "key": [s.item for s in scored.sentences]}
    sums = {metric: scored.at_best(metric) for metric in scored.metrics}
    return pd.DataFrame(about | {"arcs": arcs, "length": lengths} | sums)


def arc_scores(scored: ScoredTrees, by_chain: Sequence[np.ndarray], seed: int) -> pd.DataFrame:
    """The share of the gold arcs that the best layer's undirected tree has."""
    golds, sizes = scored.sentences, _sizes(scored.sentences)
    found = [parse.undirected.found[rows["uuas"]] for parse, rows in zip(scored.parses, scored.best_rows, strict=True)]
    sentence = np.repeat(sizes.items.numbers, sizes.arcs)
    lengths = np.concatenate([np.abs(gold.governors[gold.dependents] - gold.dependents) for gold in golds])
    groupings = {
        "relation": pd.Series([gold.relations[at] for gold in golds for at in gold.dependents]),
        "length": pd.cut(pd.Series(lengths), [0, *_ARC_LENGTHS.values()], labels=list(_ARC_LENGTHS)),
    }
    parts = []
    for by, values in groupings.items():
        group, names = pd.factorize(values, sort=True)
        ours, chain = (
            group_means(100.0 * np.concatenate(x), group, len(names), sentence, seed) for x in (found, by_chain)
        )
        about = {"by": by, "group": list(names), "count": np.bincount(group)}
        about["sentences"] = pd.Series(sentence).groupby(group).nunique().to_numpy()
        gains = {"chain": chain.value} | (ours - chain).columns("gain", "gain_")
        parts.append(pd.DataFrame(about | ours.columns("value") | gains))
    return pd.concat(parts)


def rank_scores(scored: ScoredTrees, trees: Sequence[Undirected], ranks: Sequence[int], seed: int) -> pd.DataFrame:
    """`difference` is from the highest rank."""
    sums = {"uuas": [tree.found.sum(1) for tree in trees], "spearman": [tree.spearman for tree in trees]}
    sizes, parts = _sizes(scored.sentences), []
    for metric, values in sums.items():
        found = measure(metric, np.array(values), sizes, seed)
        behind = (found - _part(found, -1, None)).columns("difference", "difference_")
        about = {"rank": ranks, "metric": metric, "sentences": bearing_on(metric, sizes)}
        parts.append(pd.DataFrame(about | found.columns("value") | behind))
    return pd.concat(parts).dropna(subset="value")


def dev_scores(folds: Mapping[int, Fitted], layers: Sequence[int], seed: int) -> pd.DataFrame:
    parts = []
    for fold, fitted in folds.items():
        for metric, best_row in fitted.best_rows.items():
            sums = fitted.dev_sums[:, METRICS.index(metric)]
            value = measure(metric, sums, _sizes(fitted.training.dev), seed).value
            chosen = np.arange(len(layers)) == best_row
            parts.append(
                pd.DataFrame({"fold": fold + 1, "layer": layers, "metric": metric, "value": value, "chosen": chosen})
            )
    return pd.concat(parts)


def _sizes(sentences: Sequence[StoredSentence]) -> Sizes:
    arcs, lengths = [len(s.dependents) for s in sentences], [s.tree.n_words for s in sentences]
    return Sizes(np.array(arcs), np.array(lengths), Items.of(s.item for s in sentences))


def _part(estimate: Estimate, start: int, end: int | None) -> Estimate:
    return estimate.map(lambda columns: columns[..., start:end])
