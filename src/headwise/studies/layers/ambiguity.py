"""Single edges whose label the probes are unsure of, followed through the layers (Tenney et al. 2019, 4.1)."""

import heapq
from collections.abc import Sequence
from typing import Any

import pandas as pd
import torch
from torch import Tensor

from headwise.corpora.spans import Example
from headwise.studies.layers.batches import SpanBatch
from headwise.studies.layers.labels import Labels

THRESHOLD = 0.7
KEPT = 200

COLUMNS = (
    *("edge", "sentence", "text", "span1_start", "span1_end", "span2_start", "span2_end"),
    *("gold", "rival", "layer", "gold_score", "rival_score"),
)


class Ambiguities:
    """Counts the ambiguous edges of a split, and keeps those whose lead changes most across the layers."""

    def __init__(self, examples: Sequence[Example], n_layers: int) -> None:
        self._examples, self._n_layers = examples, n_layers
        self._kept: list[tuple[Any, ...]] = []
        self.count = 0

    def add(self, labels: Labels, batch: SpanBatch, logits: Tensor, gold: Tensor) -> None:
        """The bank's first probes are the cumulative ones."""
        scores, true = logits[: self._n_layers].sigmoid(), gold[0] > 0
        mean = scores.mean(0)
        ambiguous = (mean.amax(-1) <= THRESHOLD) & true.any(-1) & ~true.all(-1)
        best_gold, rival = mean.masked_fill(~true, -1).argmax(-1), mean.masked_fill(true, -1).argmax(-1)
        for row in torch.nonzero(ambiguous).flatten().tolist():
            pair = [int(best_gold[row]), int(rival[row])]
            curves = scores[:, row, pair]
            gold_ahead = curves[:, 0] - curves[:, 1]
            self.count += 1
            swing = float(min(gold_ahead.max(), -gold_ahead.min()))
            names = [labels.names[index] for index in pair]
            heapq.heappush(self._kept, (swing, -self.count, *batch.targets[row], names, curves.tolist()))
            if len(self._kept) > KEPT:
                heapq.heappop(self._kept)

    def table(self) -> pd.DataFrame:
        """A row for each edge and layer. Spans are characters of `text`; a missing second span is 0 to 0."""
        rows = []
        for edge, (_, _, sentence, target, names, curves) in enumerate(sorted(self._kept, reverse=True), 1):
            example = self._examples[sentence]
            bounds = [0, 0, 0, 0]
            for slot, (start, end) in enumerate(target.spans):
                stop = len(" ".join(example.words[:end]))
                bounds[2 * slot : 2 * slot + 2] = stop - len(" ".join(example.words[start:end])), stop
            about = edge, example.id, " ".join(example.words), *bounds, *names
            rows += [(*about, layer, *scores) for layer, scores in enumerate(curves)]
        return pd.DataFrame(rows, columns=COLUMNS)
