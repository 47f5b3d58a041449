"""The layer in which a feature shows most, and the feature that shows most in a layer.

The largest of many effects is too large, so each resample chooses the layer anew and scores it on the pairs that it
left out. The clusters stay as they are: they and their number were chosen from the codes, without the features.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from headwise.stats.bootstrap import Estimate, ratio, resample_counts
from headwise.stats.clustering import NOISE
from headwise.stats.ordering import clear_order, contenders, paired_differences
from headwise.stats.verdicts import judged

FEATURES = ("similarity", "length", "structure")
_BLOCKS = 20


def effect_sizes(values: np.ndarray, clusters: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Kruskal-Wallis's ε², and the same less what so many clusters would explain by chance: (2, sample, layer).

    values: (pair). clusters: (layer, pair). times: (sample, pair), how often each pair counts.
    """
    effects, ranks, last = np.full((2, len(times), len(clusters)), np.nan), np.empty(0), None
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    for layer, labels in enumerate(clusters):
        if not len(used := order[labels[order] != NOISE]):
            continue
        if last is None or not np.array_equal(used, last):
            counts, last = times[:, used].astype(float), used
            _, starts, tie = np.unique(values[used], return_index=True, return_inverse=True)
            tied, n = np.add.reduceat(counts, starts, axis=1), counts.sum(1)
            centred = tied.cumsum(1) - tied / 2 - n[:, None] / 2
            ranks, variation = counts * centred[:, tie], (tied * centred**2).sum(1)
        member = (labels[used, None] == np.unique(labels[used])).astype(float)
        sizes = counts @ member
        k = (sizes > 0).sum(1)
        effect = ratio(((ranks @ member) ** 2 / sizes.clip(1)).sum(1), variation * (k > 1))
        effects[:, :, layer] = effect, 1 - (1 - effect) * ratio(n - 1, n - k)
    return effects


@dataclass(frozen=True)
class Effects:
    """Of one feature."""

    by_layer: Estimate
    """Beyond chance, so that layers with more clusters gain nothing."""
    peak: Estimate
    top: int
    """The index of the layer with the largest ε²."""

    @classmethod
    def of(cls, values: np.ndarray, clusters: np.ndarray, seed: int) -> "Effects":
        times = resample_counts(len(values), seed)
        effect, beyond_chance = effect_sizes(values, clusters, np.ones((1, len(values))))[:, 0]
        drawn, left_out = (
            np.concatenate([effect_sizes(values, clusters, block) for block in np.split(sample, _BLOCKS)], axis=1)
            for sample in (times, times == 0)
        )
        top, chosen = (np.nan_to_num(sizes, nan=-1).argmax(-1) for sizes in (effect, drawn[0]))
        # A pair that is drawn twice always agrees with itself, which raises every resample's ε².
        excess = ratio(np.nansum(drawn[1], 0), np.isfinite(drawn[1]).sum(0)) - beyond_chance
        peak = Estimate(np.array(effect[top]), left_out[1, np.arange(len(times)), chosen].clip(0))
        return cls(Estimate(beyond_chance, drawn[1] - excess), peak, int(top))


def features_and_clusters(codes: pd.DataFrame) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """From the table `codes`: each feature that varies, as (pair), and the clusters, as (layer, pair)."""
    pairs = codes[codes["layer"] == codes["layer"].iloc[0]]
    features = {name: pairs[name].to_numpy(float) for name in FEATURES if pairs[name].nunique() > 1}
    return features, codes["cluster"].to_numpy(np.int16).reshape(-1, len(pairs))


def peak_tables(codes: pd.DataFrame, seed: int) -> dict[str, pd.DataFrame]:
    (features, clusters), layers = features_and_clusters(codes), codes["layer"].unique().tolist()
    effects = {name: Effects.of(values, clusters, seed) for name, values in features.items()}
    effects = {name: effect for name, effect in effects.items() if np.isfinite(effect.peak.value)}
    peaks = [
        (name, layers[effect.top], float(effect.peak.value), *map(float, effect.peak.interval))
        for name, effect in effects.items()
    ]
    pairs = min((np.count_nonzero(~np.isnan(features[name])) for name in effects), default=0)
    return {
        "feature_peaks": pd.DataFrame(peaks, columns=["feature", "layer", "effect_size", "low", "high"]),
        "effect_order": pd.DataFrame(
            _order(effects, layers, int(pairs)), columns=["feature", "layer", "may_peak", "leads"]
        ),
    }


def _order(effects: Mapping[str, Effects], layers: list[int], pairs: int) -> list[tuple[str, int, bool, bool]]:
    """One family is every two layers of each feature, and another every two features of each layer."""
    if not effects:
        return []
    names, by_layer = list(effects), [effect.by_layer for effect in effects.values()]
    grid = Estimate(np.stack([row.value for row in by_layer]), np.stack([row.draws for row in by_layer], axis=1))
    among_layers = pd.concat(paired_differences(layers, effects[name].by_layer).assign(of=name) for name in names)
    among_features = pd.concat(
        paired_differences(names, Estimate(grid.value[:, index], grid.draws[..., index])).assign(of=layer)
        for index, layer in enumerate(layers)
    )
    among_layers, among_features = (judged(t, "difference", pairs, digits=3) for t in (among_layers, among_features))
    winners = {n: [high for _, high in clear_order(among_features[among_features["of"] == n])] for n in layers}
    rows = []
    for name, effect in effects.items():
        may_peak = {layers[effect.top], *contenders(layers, among_layers[among_layers["of"] == name])}
        rows += [
            (name, layer, layer in may_peak, 0 < winners[layer].count(name) == len(names) - 1)
            for layer, value in zip(layers, effect.by_layer.value, strict=True)
            if np.isfinite(value)
        ]
    return rows
