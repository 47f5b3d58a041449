"""Every head's accuracy, and each relation's best head against the offset baseline."""

import numpy as np
import pandas as pd

from headwise.syntax.scores import Scores
from headwise.syntax.views import DIRECTIONS


def head_scores(scores: Scores) -> pd.DataFrame:
    """Every knowledge map, a row for each cell."""
    heads = scores.predictions.shape[-1]
    cells = pd.MultiIndex.from_product(
        [scores.signals, DIRECTIONS, scores.arcs.relations, scores.layers, range(1, heads + 1)],
        names=["signal", "direction", "relation", "layer", "head"],
    )
    correct = scores.hits.sum(0).transpose(1, 2, 0, 3)
    count = np.broadcast_to(scores.arcs.counts[:, None], correct.shape).ravel()
    table = cells.to_frame(index=False).assign(correct=correct.ravel(), count=count)
    return table.assign(accuracy=100 * table["correct"] / count)


def best_heads(scores: Scores, *, causal: bool, seed: int) -> pd.DataFrame:
    arcs = scores.arcs
    baseline = arcs.mean_by_relation(100.0 * (arcs.offset == arcs.baseline_offsets[arcs.relation]), seed)
    governor_first = arcs.count_by_relation(arcs.offset < 0) / arcs.counts
    # A decoder looks only backwards: the word that attends has to be the later of the two.
    ceiling = {"to_governor": 100 * governor_first, "from_governor": 100 * (1 - governor_first)}
    views = []
    for signal in scores.signals:
        for direction in DIRECTIONS:
            best, predicted = scores.best(signal, direction)
            held_out = arcs.mean_by_relation(100.0 * (scores.held_out(signal, direction) == arcs.governor), seed)
            columns = {
                "signal": signal,
                "direction": direction,
                "relation": arcs.relations,
                "count": arcs.counts,
                **scores.layer_and_head(best),
                **arcs.mean_by_relation(100.0 * (predicted == arcs.governor), seed).columns("accuracy"),
                "held_out_accuracy": held_out.value,
                "offset": arcs.baseline_offsets,
                "offset_accuracy": baseline.value,
                **(held_out - baseline).columns("gain", "gain_"),
                "ceiling": ceiling[direction] if causal else 100.0,
            }
            views.append(pd.DataFrame(columns))
    return pd.concat(views, ignore_index=True)


def signal_differences(scores: Scores, seed: int) -> pd.DataFrame:
    """The best head's accuracy by norm less the best head's by attention, on the same arcs."""
    arcs, tables = scores.arcs, []
    for direction in DIRECTIONS:
        norm, attention = (
            100.0 * (scores.best(signal, direction)[1] == arcs.governor) for signal in ("norm", "attention")
        )
        gap = arcs.mean_by_relation(norm - attention, seed)
        tables.append(pd.DataFrame({"direction": direction, "relation": arcs.relations, **gap.columns("difference")}))
    return pd.concat(tables, ignore_index=True)
