"""Every head's accuracy, and each relation's best head against its baselines."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from headwise.corpora.treebanks.treebank import is_punctuation
from headwise.stats.bootstrap import Estimate
from headwise.stats.bootstrap_after_choice import Choice
from headwise.stats.verdicts import Verdict
from headwise.studies.heads.baselines import AgainstBaselines, accuracy, pooled_accuracy
from headwise.syntax.claims import with_verdicts
from headwise.syntax.scores import Scores
from headwise.syntax.views import DIRECTIONS

FEWEST_FOR_DEPTH = 3
"""Relations."""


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


@dataclass(frozen=True)
class BestHeadsInView:
    """The best heads in one signal and direction."""

    contest: AgainstBaselines
    scores: Scores
    signal: str
    direction: str
    heads: list[Choice]
    controls: Mapping[str, list[Choice]]
    """The best heads of each control model, such as the word-blind one, which has its own choice of them."""

    @classmethod
    def of(
        cls,
        contest: AgainstBaselines,
        scores: Scores,
        signal: str,
        direction: str,
        controls: Mapping[str, Scores] | None = None,
    ) -> "BestHeadsInView":
        heads = contest.choose(scores.of_view(signal, direction)[0])
        of_controls = {
            name: contest.choose(control.of_view(signal, direction)[0]) for name, control in (controls or {}).items()
        }
        return cls(contest, scores, signal, direction, heads, of_controls)

    @property
    def correct(self) -> np.ndarray:
        """Each relation's arcs that its best head finds, on the sentences that chose it."""
        return self.scores.of_view(self.signal, self.direction)[1].sum(0).max(-1)

    def best_heads(self) -> dict[str, np.ndarray]:
        """Where no head finds any arc there is no best one, and its layer and head are 0."""
        best = self.scores.best(self.signal, self.direction)[0]
        place = {
            name: np.where(self.correct > 0, numbers, 0) for name, numbers in self.scores.layer_and_head(best).items()
        }
        return place | {"direction": self.scores.direction_of(best, self.direction)}

    def by_relation(self, min_arcs: int, *, causal: bool) -> pd.DataFrame:
        arcs, best = self.contest.arcs, self.best_heads()
        held_out, in_sample = accuracy(self.heads), 100 * self.correct / arcs.counts
        low, high = held_out.interval
        # A decoder looks only backwards: the word that attends has to be the later of the two.
        governor_first = arcs.count_by_relation(arcs.offset < 0) / arcs.counts
        ceiling = 100 * np.where(best["direction"] == "to_governor", governor_first, 1 - governor_first)
        against = self._against_baselines(accuracy)
        columns = {
            "signal": self.signal,
            "direction": best.pop("direction"),
            "relation": arcs.relations,
            "count": arcs.counts,
            **best,
            "accuracy": in_sample,
            "low": np.minimum(low, in_sample),
            "high": np.maximum(high, in_sample),
            "held_out_accuracy": held_out.value,
            "offset": arcs.baseline_offsets,
            **{name: against.pop(name) for name in ("offset_accuracy", "gain", "gain_low", "gain_high")},
            "ceiling": ceiling if causal else 100.0,
            "sentences": [len(np.unique(arcs.rank[rows])) for rows in arcs.members],
            "rule": self.contest.rule_names,
            **against,
        }
        return with_verdicts(pd.DataFrame(columns), min_arcs)

    def overall(self, by_relation: pd.DataFrame) -> pd.DataFrame:
        """One row for all arcs but punctuation, with the median layer of the heads that clearly beat the offset."""
        scored = np.flatnonzero(~by_relation["relation"].map(is_punctuation))

        def pooled(choices: Sequence[Choice]) -> Estimate:
            return pooled_accuracy([choices[relation] for relation in scored.tolist()])

        clear = np.flatnonzero(by_relation["gain_verdict"] == Verdict.ABOVE)
        depth = Estimate(np.array([np.nan]), np.full((1, 1), np.nan))
        if len(clear) >= FEWEST_FOR_DEPTH:
            layers = self.scores.layer_and_head(np.column_stack([self.heads[at].candidates for at in clear]))["layer"]
            depth = Estimate(
                np.median(by_relation["layer"].to_numpy()[None, clear], 1), np.median(layers, 1, keepdims=True)
            )
        columns = {"signal": self.signal, "direction": self.direction, "count": self.contest.arcs.counts[scored].sum()}
        columns |= pooled(self.heads).columns("held_out_accuracy") | self._against_baselines(pooled)
        columns |= depth.columns("median_layer", "median_layer_")
        return pd.DataFrame(columns | {"sentences": self.contest.arcs.n_items})

    def _against_baselines(self, measure: Callable[[Sequence[Choice]], Estimate]) -> dict[str, Any]:
        heads, offset = measure(self.heads), measure(self.contest.offsets)
        columns: dict[str, Any] = {"offset_accuracy": offset.value, **(heads - offset).columns("gain", "gain_")}
        baselines = {"rule": self.contest.rules, **self.controls}
        for name, choices in baselines.items():
            baseline = measure(choices) if choices else heads.map(lambda shares: shares * np.nan)
            columns |= {
                f"{name}_accuracy": baseline.value,
                **(heads - baseline).columns(f"{name}_gain", f"{name}_gain_"),
            }
        return columns


def score_tables(views: Sequence[BestHeadsInView], min_arcs: int, *, causal: bool) -> dict[str, pd.DataFrame]:
    by_relation = [view.by_relation(min_arcs, causal=causal) for view in views]
    rows = list(zip(views, by_relation, strict=True))
    return {
        "best_heads": pd.concat(table for view, table in rows if view.direction != "best"),
        "best_directions": pd.concat(table for view, table in rows if view.direction == "best"),
        "overall_scores": pd.concat(view.overall(table) for view, table in rows),
    }


def signal_difference(norm: BestHeadsInView, attention: BestHeadsInView) -> pd.DataFrame:
    """The best head's accuracy by norm less the best head's by attention, on the same arcs."""
    arcs = norm.contest.arcs
    gap = Estimate(
        100 * (norm.correct - attention.correct) / arcs.counts, (accuracy(norm.heads) - accuracy(attention.heads)).draws
    )
    return pd.DataFrame({"direction": norm.direction, "relation": arcs.relations, **gap.columns("difference")})
