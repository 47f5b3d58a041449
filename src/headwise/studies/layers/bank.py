"""Which probes a task trains, and how they are run over a split."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from headwise.models.passes.batch_loop import Halving
from headwise.models.runtime.devices import training_dtype
from headwise.studies.layers.batches import SpanBatch, StoredStates, plan_batches, read_batch
from headwise.studies.layers.labels import Labels
from headwise.studies.layers.probe import EdgeProbes

CUMULATIVE, SINGLE, CONTROL = "cumulative", "single_layer", "control_task"


@dataclass(frozen=True)
class Bank:
    """For each kind, a probe for each layer ℓ. A single-layer probe sees ℓ alone, the others 0…ℓ."""

    name: str
    kinds: Sequence[str]
    labels: Labels
    layer_scale: Tensor
    seed: int
    device: torch.device
    halving: Halving = field(default_factory=Halving)

    @cached_property
    def sees(self) -> Tensor:
        alone = torch.eye(len(self.layer_scale), dtype=torch.bool)
        return torch.cat([alone if kind == SINGLE else torch.ones_like(alone).tril() for kind in self.kinds])

    @cached_property
    def dtype(self) -> torch.dtype:
        return training_dtype(self.device)

    def new_probes(self, train: StoredStates) -> EdgeProbes:
        size = train.store.get(train.sentences[0], "states").shape[-1]
        n_spans = len(next(train.targets()).spans)
        probes = EdgeProbes(self.sees, self.layer_scale, size, n_spans, self.labels.prior(train), self.seed)
        return probes.to(self.device)

    def gold(self, split: StoredStates, batch: SpanBatch) -> Tensor:
        """(probe, target, label)"""
        by_kind = [
            self.labels.control(split, batch.targets, self.seed) if kind == CONTROL else self.labels.gold(batch.targets)
            for kind in self.kinds
        ]
        return torch.stack(by_kind).to(self.device).repeat_interleave(len(self.layer_scale), dim=0)

    @torch.no_grad()
    def predict(self, probes: EdgeProbes, split: StoredStates) -> Iterator[tuple[SpanBatch, Tensor, Tensor]]:
        """Each batch with its logits and gold labels, both (probe, target, label) over all labels."""
        unseen = len(self.labels.names) - self.labels.n_known

        def run(sentences: np.ndarray) -> tuple[SpanBatch, Tensor, Tensor]:
            batch = read_batch(split, sentences, self.device)
            logits = torch.nn.functional.pad(probes(batch, self.dtype), (0, unseen), value=-30.0)
            return batch, logits.cpu(), self.gold(split, batch).cpu()

        for sentences in plan_batches(split):
            yield from self.halving.run(sentences, run)
