"""One task through every layer: train its probes, score them, and run the controls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from headwise.corpora.tasks import Task
from headwise.models.runtime.devices import training_dtype
from headwise.models.states.hidden_states import as_states
from headwise.models.states.store import Store
from headwise.stats.ordering import paired_differences
from headwise.stats.splitting import set_aside
from headwise.studies.layers import tables
from headwise.studies.layers.ambiguity import Ambiguities
from headwise.studies.layers.bank import CONTROL, CUMULATIVE, SINGLE, Bank
from headwise.studies.layers.batches import StoredStates
from headwise.studies.layers.code_length import online_code
from headwise.studies.layers.labels import Labels
from headwise.studies.layers.lookup import lookup_f1
from headwise.studies.layers.scoring import LabelCounts, tally
from headwise.studies.layers.training import EdgeProbeTraining, train

UNEVEN = 5
"""Layers whose typical sizes differ by more than this factor are brought to one scale."""


@dataclass(frozen=True)
class Splits:
    train: StoredStates
    dev: StoredStates
    test: StoredStates

    @classmethod
    def of(cls, task: Task, stores: Mapping[str, Store], seed: int) -> "Splits":
        splits = {role: StoredStates.of(corpus.sentences, stores[role]) for role, corpus in task.splits.items()}
        if "dev" not in splits:
            whole = splits["train"]
            splits["train"], splits["dev"] = (
                replace(whole, sentences=whole.sentences[part]) for part in set_aside(whole.sentences, seed)
            )
        return cls(**splits)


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


def layer_sizes(store: Store) -> Tensor:
    """Each layer's typical size: the median over pieces of the root mean square of a state."""
    sample = np.unique(np.linspace(0, len(store.shards) - 1, 200, dtype=int))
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
    splits = Splits.of(task, stores, seed)
    labels = Labels.of(splits.train, [splits.dev, splits.test], task.unscored)
    kinds = [CUMULATIVE, *(kind for kind in (SINGLE, CONTROL) if kind in plan.controls)]
    banks = _banks(name, kinds, splits, labels, plan)
    n_layers = len(banks[0].layer_scale)
    ambiguities = Ambiguities(splits.test, labels, n_layers)
    tallies: list[LabelCounts] = []
    mixes = []
    for bank in banks:
        probes = train(bank, splits.train, splits.dev, plan.recipe)
        tallies.append(tally(bank, probes, splits.test, None if tallies else ambiguities.add))
        mixes.append(probes.mix_weights()[n_layers - 1].detach().cpu().double().numpy())

    f1 = dict(zip(kinds, tables.f1_estimates(tallies, len(kinds), seed), strict=True))
    if untrained:
        random = Splits.of(task, untrained, seed)
        scored = [
            tally(bank, train(bank, random.train, random.dev, plan.recipe), random.test)
            for bank in _banks(f"{name}, untrained", [CUMULATIVE], random, labels, plan)
        ]
        f1["untrained"] = tables.f1_estimates(scored, 1, seed)[0]
    real = f1.pop(CUMULATIVE)
    counts = {
        **{f"{part}_targets": sum(1 for _ in split.targets()) for part, split in vars(splits).items()},
        "ambiguous": ambiguities.count,
        "epochs": plan.recipe.epochs_for(splits.train),
        "f1_lookup": lookup_f1(task.train.sentences, task.test.sentences, task.unscored),
    }
    results = {
        "layer_summary": tables.layer_summary(real, np.array(mixes), plan.layers).assign(**counts),
        "layer_scores": tables.layer_scores(real, np.array(mixes)),
        "label_scores": tables.label_scores(tallies, labels, n_layers),
        "seed_scores": tables.seed_scores(plan.seeds, tallies, mixes),
        "sentence_scores": tables.sentence_scores(splits.test, plan.seeds, tallies, n_layers),
        "ambiguous_edges": ambiguities.table(),
    }
    if f1:
        results["control_scores"] = tables.control_scores(real, f1)
    if SINGLE in f1:
        results["single_layer_differences"] = paired_differences(range(n_layers), f1[SINGLE])
    if "code_length" in plan.controls:
        codes = [online_code(bank, splits.train, splits.dev, plan.recipe) for bank in banks]
        results["code_length"] = tables.code_length(np.mean([bits for bits, _ in codes], axis=0), codes[0][1])
    if plan.layers:
        results = {key: tables.with_layer_numbers(table, plan.layers) for key, table in results.items()}
    return {
        key: pd.concat([pd.Series(name, table.index, name="task"), table], axis=1) for key, table in results.items()
    }


def _banks(name: str, kinds: list[str], splits: Splits, labels: Labels, plan: ProbingPlan) -> list[Bank]:
    sizes = layer_sizes(splits.train.store)
    scale = 1 / sizes if plan.rescale else torch.ones_like(sizes)
    return [Bank(name, kinds, labels, scale, seed, plan.device) for seed in plan.seeds]
