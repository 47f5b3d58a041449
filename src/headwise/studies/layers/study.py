"""One task through every layer: train its probes, score them, and run the controls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from headwise.corpora.tasks import Task
from headwise.models.runtime.devices import training_dtype
from headwise.models.states.hidden_states import as_states
from headwise.models.states.store import Store
from headwise.progress import rounds
from headwise.stats.ordering import paired_differences
from headwise.studies.layers import baselines, tables
from headwise.studies.layers.ambiguity import Ambiguities
from headwise.studies.layers.bank import CONTROL, CUMULATIVE, SINGLE, Bank
from headwise.studies.layers.code_length import online_code
from headwise.studies.layers.scoring import LabelCounts, tally
from headwise.studies.layers.splits import Fold, TaskSplits
from headwise.studies.layers.training import EdgeProbeTraining, train

UNEVEN = 5
"""Layers whose typical sizes differ by more than this factor are brought to one scale."""


@dataclass(frozen=True)
class ProbingPlan:
    seeds: Sequence[int]
    recipe: EdgeProbeTraining
    controls: Sequence[str]
    device: torch.device
    rescale: bool
    layers: Sequence[int] | None = None
    """The numbers of the stored layers, if some were left out."""

    @property
    def dtype(self) -> str:
        return str(training_dtype(self.device)).removeprefix("torch.")


def layer_sizes(store: Store, among: np.ndarray | None = None) -> Tensor:
    """Each layer's typical size: the median over pieces of the root mean square of a state."""
    among = np.arange(len(store.shards)) if among is None else among
    sample = among[np.unique(np.linspace(0, len(among) - 1, 200, dtype=int))]
    sizes = [as_states(store.get(sentence, "states")).float().square().mean(-1).sqrt() for sentence in sample]
    return torch.cat(sizes, dim=1).median(1).values.clamp_min(1e-12)


def is_uneven(store: Store) -> bool:
    sizes = layer_sizes(store)
    return bool(sizes.max() > UNEVEN * sizes.min())


def study_task(
    task: Task, plan: ProbingPlan, stores: Mapping[str, Store], untrained: Mapping[str, Store] | None = None
) -> dict[str, pd.DataFrame]:
    """`stores`: the states of each split. `untrained`: the same from an untrained model."""
    name, seed = task.name, plan.seeds[0]
    splits = TaskSplits(task, stores, seed)
    kinds = [CUMULATIVE, *(kind for kind in (SINGLE, CONTROL) if kind in plan.controls)]
    n_layers = stores["test"].get(splits.scored.sentences[0], "states").shape[0]
    ambiguities = Ambiguities(task.test.sentences, n_layers)
    tallies, mixes = _probe(name, kinds, splits, plan, ambiguities)
    f1 = dict(zip(kinds, tables.f1_estimates(tallies, len(kinds), seed), strict=True))
    if untrained:
        scored, _ = _probe(f"{name}, untrained", [CUMULATIVE], TaskSplits(task, untrained, seed), plan)
        f1["untrained"] = tables.f1_estimates(scored, 1, seed)[0]
    real = f1.pop(CUMULATIVE)
    sides = [(fold.seen, fold.test.chosen_examples(), task.unscored) for fold in splits.folds]
    majority = splits.by_item([baselines.majority(*both) for both in sides])
    lookup = np.sum([baselines.lookup(*both) for both in sides], axis=0)
    counts = {
        "train_targets": round(fmean(fold.train.n_targets for fold in splits.folds)),
        "dev_targets": round(fmean(fold.dev.n_targets for fold in splits.folds)),
        "test_targets": splits.scored.n_targets,
        "ambiguous": ambiguities.count,
        "epochs": max(plan.recipe.epochs_for(fold.train) for fold in splits.folds),
        **tables.baseline_scores(real, majority, lookup, seed),
        "folds": len(splits.folds),
    }
    results = {
        "layer_summary": tables.layer_summary(real, mixes, plan.layers).assign(**counts),
        "layer_scores": tables.layer_scores(real, mixes),
        "label_scores": tables.label_scores(tallies, splits.folds[0].labels, n_layers),
        "seed_scores": tables.seed_scores(plan.seeds, tallies, mixes),
        "sentence_scores": tables.sentence_scores(splits.item_keys(), plan.seeds, tallies, n_layers),
        "ambiguous_edges": ambiguities.table(),
    }
    if f1:
        results["control_scores"] = tables.control_scores(real, f1)
    if SINGLE in f1:
        results["single_layer_differences"] = paired_differences(range(n_layers), f1[SINGLE])
    if "code_length" in plan.controls:
        whole = splits.for_code_length()
        codes = [online_code(bank, whole.train, whole.dev, plan.recipe) for bank in _banks(name, kinds, whole, plan)]
        results["code_length"] = tables.code_length(np.mean([bits for bits, _ in codes], axis=0), codes[0][1])
    if plan.layers:
        results = {key: tables.with_layer_numbers(table, plan.layers) for key, table in results.items()}
    return {
        key: pd.concat([pd.Series(name, table.index, name="task"), table], axis=1) for key, table in results.items()
    }


def _probe(
    name: str, kinds: list[str], splits: TaskSplits, plan: ProbingPlan, ambiguities: Ambiguities | None = None
) -> tuple[list[LabelCounts], np.ndarray]:
    """For each seed, the counts of all folds together, and the folds' mean mixing weights as (seed, layer)."""
    tallies: dict[int, list[LabelCounts]] = {seed: [] for seed in plan.seeds}
    mixes: dict[int, list[np.ndarray]] = {seed: [] for seed in plan.seeds}
    for number, fold in enumerate(rounds(splits.folds), 1):
        title = f"{name}, fold {number}" if len(splits.folds) > 1 else name
        for bank in rounds(_banks(title, kinds, fold, plan)):
            probes = train(bank, fold.train, fold.dev, plan.recipe)
            observe = partial(ambiguities.add, fold.labels) if ambiguities and bank.seed == plan.seeds[0] else None
            tallies[bank.seed].append(tally(bank, probes, fold.test, observe))
            sees_all = len(bank.layer_scale) - 1
            mixes[bank.seed].append(probes.mix_weights()[sees_all].detach().cpu().double().numpy())
    return [splits.pooled(of_seed) for of_seed in tallies.values()], np.mean(list(mixes.values()), axis=1)


def _banks(name: str, kinds: list[str], fold: Fold, plan: ProbingPlan) -> list[Bank]:
    shares_store = fold.train.store is fold.test.store
    sizes = layer_sizes(fold.train.store, fold.train.sentences if shares_store else None)
    scale = 1 / sizes if plan.rescale else torch.ones_like(sizes)
    return [Bank(name, kinds, fold.labels, scale, seed, plan.device) for seed in plan.seeds]
