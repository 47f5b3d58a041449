"""Each study's main numbers, and the scores of single sentences behind them."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from headwise.corpora.sheets import GROUPS
from headwise.results.record import Record
from headwise.stats.bootstrap import RESAMPLES, Estimate, content_key, resampled_sums
from headwise.stats.clustering import NOISE
from headwise.stats.correlation import resampled_correlations
from headwise.stats.ranks import kruskal_wallis
from headwise.studies.comparison.extract import HEADLINE, Extract, Metric, Scored, means, rows_by_key
from headwise.studies.layers.measures import expected_layer, f1
from headwise.studies.questions.scores import METRICS


def _probe(record: Record) -> Extract:
    scores = record.tables["probe_scores"].query("relation == 'all'")
    headlines = scores.assign(part=scores["signal"], metric="uas", value=scores["accuracy"])
    each = record.tables["sentence_scores"]
    items = each.assign(part=each["signal"], metric="uas", sum=100 * each["correct"])
    return Extract(record.run, headlines[HEADLINE], [means("", items)])


def _layers(record: Record) -> Extract:
    summary, last, rows = record.tables["layer_summary"], record.run["model"]["layers"], []
    ends = record.tables["layer_scores"].set_index(["task", "layer"])[["f1", "low", "high"]]
    depth = 100 * summary[["expected_layer", "expected_low", "expected_high"]].to_numpy() / last
    for task, own in zip(summary.itertuples(), depth, strict=True):
        rows += [(task.task, "f1_first", *ends.loc[task.task, 0]), (task.task, "f1_last", *ends.loc[task.task, last])]
        rows += [(task.task, "depth", *own)] if task.reliable else []
    order = summary[["task", "expected_layer", "reliable"]].assign(
        depth=depth[:, 0], low=depth[:, 1], high=depth[:, 2], center_depth=100 * summary["center_of_gravity"] / last
    )
    order["rank"] = order["depth"].where(order["reliable"]).rank()
    by_task = dict(list(record.tables["sentence_scores"].groupby("task")))
    scored = [_task(task.task, by_task[task.task], last, task.reliable) for task in summary.itertuples()]
    return Extract(record.run, pd.DataFrame(rows, columns=HEADLINE), scored, order)


def _task(task: str, table: pd.DataFrame, last: int, reliable: bool) -> Scored:
    columns = [name for layer in range(last + 1) for name in (f"correct_{layer}", f"predicted_{layer}", "count")]
    seeds = [own for _, own in table.groupby("seed")]
    counts = np.hstack([own[columns].to_numpy() for own in seeds])

    def estimate(rows: np.ndarray, seed: int) -> dict[Metric, Estimate]:
        sums = resampled_sums(counts[rows], seed)
        scores = sums.map(lambda flat: f1(flat.reshape(*flat.shape[:-1], len(seeds), last + 1, 3)).mean(-2))
        found = {
            (task, "f1_first"): scores.map(lambda f: f[..., 0]),
            (task, "f1_last"): scores.map(lambda f: f[..., -1]),
        }
        return found | ({(task, "depth"): scores.map(lambda f: 100 * expected_layer(f) / last)} if reliable else {})

    return Scored(task, rows_by_key(seeds[0]["key"]), estimate)


def _scores(record: Record) -> pd.DataFrame:
    scores = record.tables["scores"].rename(columns={"split": "part"})
    return scores[HEADLINE].sort_values("part", key=lambda parts: parts != "test", kind="stable")


def _similarity(record: Record) -> Extract:
    def estimate(split: str, both: np.ndarray, rows: np.ndarray, seed: int) -> dict[Metric, Estimate]:
        found = resampled_correlations(both[rows, 0], both[rows, 1], seed)
        return {(split, metric): value for metric, value in found.items()}

    scored = []
    for split, own in reversed(list(record.tables["predictions"].groupby("split"))):
        keys = map(content_key, own["first"], own["second"], own["gold"])
        scored.append(Scored(split, rows_by_key(keys), partial(estimate, split, own[["gold", "predicted"]].to_numpy())))
    return Extract(record.run, _scores(record), scored)


def _questions(record: Record) -> Extract:
    answers, texts = record.tables["answers"], record.tables["contexts"].set_index("context")["text"]
    scored = []
    for split, own in reversed(list(answers.assign(split=answers.get("split", "all")).groupby("split"))):
        keys = {
            context: content_key(texts[context], sorted(zip(asked["question"], asked["gold"], strict=True)))
            for context, asked in own.groupby("context")
        }
        own = own.assign(key=own["context"].map(keys), part=split, count=1)
        items = [own.assign(metric=metric, sum=own[metric]) for metric in METRICS]
        if "group" in own:
            cases, controls = (own[own["group"] == group].set_index("match") for group in GROUPS)
            items.append(cases.assign(metric="f1_difference", sum=cases["f1"] - controls["f1"]))
        scored.append(means(split, pd.concat(items)))
    headlines = _scores(record)
    if (groups := record.tables.get("group_scores")) is not None:
        gap = groups.query("relation == 'all' and group == 'difference' and metric == 'f1'")
        headlines = pd.concat([gap.assign(part="all", metric="f1_difference")[HEADLINE], headlines])
    return Extract(record.run, headlines, scored)


def _clusters(record: Record) -> Extract:
    """Each feature in the layer where it shows most."""
    tests, pairs = record.tables["cluster_tests"].dropna(subset="effect_size"), record.tables["pairs"]
    peaks = tests.loc[tests.groupby("feature", sort=False)["effect_size"].idxmax()]
    rows, columns = [], {}
    for peak in peaks.itertuples():
        rows += [(peak.feature, "effect_size", peak.effect_size, np.nan, np.nan)]
        rows += [(peak.feature, "depth", 100 * peak.layer / record.run["model"]["layers"], np.nan, np.nan)]
        codes = record.tables["codes"].query(f"layer == {peak.layer}")
        columns[peak.feature] = codes[peak.feature].to_numpy(float), codes["cluster"].to_numpy()

    def effect(values: np.ndarray, clusters: np.ndarray, rows: np.ndarray) -> float:
        rows = rows[(clusters[rows] != NOISE) & ~np.isnan(values[rows])]
        return kruskal_wallis(values[rows], clusters[rows]).effect_size

    def estimate(rows: np.ndarray, seed: int) -> dict[Metric, Estimate]:
        draws = np.random.default_rng(seed).choice(rows, (RESAMPLES, len(rows)))
        return {
            (feature, "effect_size"): Estimate(np.array(effect(*own, rows)), np.array([effect(*own, d) for d in draws]))
            for feature, own in columns.items()
        }

    keys = map(content_key, pairs["first"], pairs["second"], pairs["similarity"])
    return Extract(record.run, pd.DataFrame(rows, columns=HEADLINE), [Scored("", rows_by_key(keys), estimate)])


def ablation(record: Record, most: int) -> Extract:
    """With `most` heads off. Only two runs that sampled the same arcs can be paired."""
    metric, contrasts = f"over_random_{most}", record.tables["ablation_contrasts"].query(f"removed == {most}")
    headlines = contrasts.assign(part=contrasts["relation"], metric=metric, value=contrasts["over_random"])
    arcs = record.tables["arc_losses"].query(f"removed == {most}")
    sampled = arcs.groupby("key")["position"].transform(lambda positions: content_key(sorted(positions)))
    items = arcs.assign(key=arcs["key"] + sampled, metric=metric, sum=arcs["best_loss"] - arcs["random_loss"], count=1)
    scored = means("", pd.concat([items.assign(part="all"), items.assign(part=items["relation"])]))
    headlines = headlines.sort_values("part", key=lambda parts: parts != "all", kind="stable")
    return Extract(record.run, headlines[HEADLINE], [scored])


EXTRACTS: dict[str, Callable[[Record], Extract]] = {
    "probe": _probe,
    "layers": _layers,
    "finetune_similarity": _similarity,
    "finetune_questions": _questions,
    "questions": _questions,
    "clusters": _clusters,
}
