"""One task's tables, from the tallies and mixing weights of each seed."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import stats

from headwise.stats.bootstrap import Estimate, ratio
from headwise.studies.layers import measures
from headwise.studies.layers.estimates import f1_over_seeds
from headwise.studies.layers.labels import Labels
from headwise.studies.layers.scoring import LabelCounts


def f1_estimates(tallies: Sequence[LabelCounts], n_kinds: int, seed: int) -> list[Estimate]:
    """For each kind of probe, F1 by layer as the mean over seeds."""
    scores = f1_over_seeds(np.stack([tally.by_sentence for tally in tallies], axis=1), seed)
    return list(map(Estimate, np.split(scores.value, n_kinds), np.split(scores.draws, n_kinds, axis=1)))


def layer_scores(scores: Estimate, mixes: np.ndarray) -> pd.DataFrame:
    """mixes: (seed, layer), of the probe that sees every layer."""
    delta = scores.map(measures.differential_scores).columns("delta", "delta_")
    columns = {
        "layer": range(mixes.shape[1]),
        **scores.columns("f1"),
        **{name: np.append(np.nan, values) for name, values in delta.items()},
        "mix_weight": mixes.mean(0),
    }
    return pd.DataFrame(columns)


def layer_summary(scores: Estimate, mixes: np.ndarray, layers: Sequence[int] | None = None) -> pd.DataFrame:
    expected = scores.map(lambda f: measures.expected_layer(f, layers))
    gain = scores.map(lambda f: f[..., -1] - f[..., 0])
    # The mixing weights owe nothing to the test sentences: only seeds can give them an interval.
    centers = measures.center_of_gravity(mixes, layers)
    margin = stats.t.ppf(0.975, len(centers) - 1) * stats.sem(centers) if len(centers) > 1 else np.nan
    row = {
        "f1_first": scores.value[0],
        "f1_last": scores.value[-1],
        **gain.columns("gain", "gain_"),
        **expected.columns("expected_layer", "expected_"),
        "center_of_gravity": centers.mean(),
        "center_low": centers.mean() - margin,
        "center_high": centers.mean() + margin,
        "k_delta": measures.divergence_from_uniform(measures.differential_scores(scores.value)),
        "k_mix": measures.divergence_from_uniform(mixes.mean(0)),
    }
    return pd.DataFrame({name: [np.asarray(value).item()] for name, value in row.items()})


def baseline_scores(real: Estimate, majority: np.ndarray, lookup: np.ndarray, seed: int) -> dict[str, float]:
    """From the counts that `baselines` gives. Of two spans, the lookup takes the one that does better."""
    by_majority = f1_over_seeds(majority[:, None, None], seed)
    gain = real.map(lambda f: f[..., -1:]) - by_majority
    columns = {"f1_majority": by_majority.value, **gain.columns("over_majority", "over_majority_")}
    return {"f1_lookup": measures.f1(lookup).max()} | {name: value.item() for name, value in columns.items()}


def label_scores(tallies: Sequence[LabelCounts], labels: Labels, n_layers: int) -> pd.DataFrame:
    """From the counts of all seeds together."""
    counts = np.sum([tally.by_label[:n_layers] for tally in tallies], axis=0).transpose(1, 0, 2).reshape(-1, 3)
    right, predicted, gold = counts.T
    table = pd.MultiIndex.from_product([labels.names, range(n_layers)], names=["label", "layer"]).to_frame(index=False)
    return table.assign(
        count=gold // len(tallies),
        precision=100 * ratio(right, predicted),
        recall=100 * ratio(right, gold),
        f1=200 * ratio(right, predicted + gold),
        scored=labels.scored.numpy().repeat(n_layers),
    )


def seed_scores(seeds: Sequence[int], tallies: Sequence[LabelCounts], mixes: np.ndarray) -> pd.DataFrame:
    rows = [
        (seed, layer, score, weight)
        for seed, tally, mix in zip(seeds, tallies, mixes, strict=True)
        for layer, (score, weight) in enumerate(zip(tally.f1[: len(mix)], mix, strict=True))
    ]
    return pd.DataFrame(rows, columns=["seed", "layer", "f1", "mix_weight"])


def sentence_scores(
    keys: Sequence[str], seeds: Sequence[int], tallies: Sequence[LabelCounts], n_layers: int
) -> pd.DataFrame:
    tables = []
    for seed, tally in zip(seeds, tallies, strict=True):
        right, predicted, gold = tally.by_sentence.T
        columns = {f"correct_{layer}": right[layer] for layer in range(n_layers)}
        columns |= {f"predicted_{layer}": predicted[layer] for layer in range(n_layers)}
        tables.append(pd.DataFrame({"seed": seed, "key": keys, "count": gold[0], **columns}))
    return pd.concat(tables, ignore_index=True)


def control_scores(real: Estimate, controls: Mapping[str, Estimate]) -> pd.DataFrame:
    """`difference` is the cumulative probe's F1 less the control's; for the control task, that is the selectivity."""
    layers, tables = range(len(real.value)), []
    for name, scores in controls.items():
        difference = (real - scores).columns("difference", "difference_")
        tables.append(pd.DataFrame({"control": name, "layer": layers, **scores.columns("f1"), **difference}))
    return pd.concat(tables, ignore_index=True)


def with_layer_numbers(table: pd.DataFrame, layers: Sequence[int]) -> pd.DataFrame:
    """The tables above name a layer by its place among those that were probed. This gives it its number."""
    numbers = dict(enumerate(layers))
    renumbered = {name: table[name].map(numbers) for name in ("layer", "first", "second") if name in table}
    names = {f"{count}_{at}": f"{count}_{numbers[at]}" for count in ("correct", "predicted") for at in numbers}
    return table.assign(**renumbered).rename(columns=names)


def code_length(bits: np.ndarray, uniform: float) -> pd.DataFrame:
    compression = ratio(np.asarray(uniform), bits)
    return pd.DataFrame({"layer": range(len(bits)), "bits": bits, "uniform_bits": uniform, "compression": compression})
