"""Results of `heads` side by side: gains, their correlation (thesis 3.4), depth, and heads that languages share."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from headwise.corpora.corpus import Corpus
from headwise.corpora.treebank import Tree, is_punctuation
from headwise.results.head_layers import attention_layers
from headwise.results.record import Record
from headwise.runs.comparing import HEADLINE, Extract, StudyComparison, means, rows_by_key, stacked
from headwise.stats.correlation import between_runs
from headwise.studies.heads.shared_heads import by_model, shared_heads
from headwise.syntax.arcs import Arcs
from headwise.syntax.scores import Scores
from headwise.syntax.views import choose_signal

_GAINS = ["relation", "count", "layer", "head", "depth", "held_out_accuracy", "offset_accuracy", "gain", "low", "high"]


class Comparison(StudyComparison):
    by_relation = has_page = True
    across_corpora = " Gains over the baseline take out only part of that."
    incidental = ("min_arcs", "profile_sentences", "signal", "direction")

    def __init__(self, runs: Sequence[Mapping[str, Any]], seed: int = 0, **view: Any) -> None:
        super().__init__(runs, seed)
        first = runs[0]["settings"]
        all_have_it = all(first["signal"] in run["model"]["signals"] for run in runs)
        signal: Any = view.get("signal") or (first["signal"] if all_have_it else "attention")
        self._signal, self._direction = signal, view.get("direction") or first["direction"]
        self.view = {"signal": self._signal, "direction": self._direction}
        self._in_view = f"signal == '{self._signal}' and direction == '{self._direction}'"
        for run in runs:
            choose_signal(signal, run["model"])
        if any(not view.get(name) and run["settings"][name] != self.view[name] for run in runs for name in self.view):
            self.notes.append(
                f"All runs are read by {self._signal}, {self._direction}, though some were made in another view."
            )

    def headlines(self, record: Record) -> pd.DataFrame:
        best = record.tables["best_heads"].query(self._in_view)
        best = best[~best["relation"].map(is_punctuation)]
        rows = [("all", "gain", np.average(best["gain"], weights=best["count"]), np.nan, np.nan)]
        rows += [(row.relation, "gain", row.gain, row.low, row.high) for row in self._frequent(record).itertuples()]
        return pd.DataFrame(rows, columns=HEADLINE)

    def extract(self, record: Record) -> Extract:
        arcs, best = _arcs(record.tables["words"]), self._frequent(record)
        signals, layers = tuple(record.run["model"]["signals"]), attention_layers(record.run["model"])
        scores = Scores.of(arcs, signals, layers, record.arrays["predictions"], record.run["seed"])
        hit, guessed = (
            scores.held_out(self._signal, self._direction) == arcs.governor,
            arcs.baseline_offsets[arcs.relation],
        )
        items = pd.DataFrame(
            {
                "key": np.array(list(rows_by_key(arcs.keys)), dtype=object)[arcs.sentence],
                "part": np.array(arcs.relations, dtype=object)[arcs.relation],
                "metric": "gain",
                "sum": 100.0 * hit - 100.0 * (arcs.offset == guessed),
                "count": 1,
            }
        )[(arcs.relation >= 0) & ~arcs.punctuation]
        scored = means("", pd.concat([items.assign(part="all"), items[items["part"].isin(best["relation"])]]))
        overall = scored.estimate(np.array([row for _, row in sorted(scored.rows.items())]), self.seed)["all", "gain"]
        headlines = self.headlines(record)
        headlines.loc[0, ["value", "low", "high"]] = list(map(float, (overall.value, *overall.interval)))
        accuracy = record.tables["head_scores"].query(self._in_view).groupby("relation")["accuracy"]
        maps = {relation: accuracy.get_group(relation).to_numpy() for relation in best["relation"]}
        return Extract(record.run, headlines, [scored], best[_GAINS], maps)

    def tables(self, described: pd.DataFrame, extracts: Mapping[str, Extract]) -> dict[str, pd.DataFrame]:
        gains = stacked({name: extract.table for name, extract in extracts.items()})
        return {
            "gains": gains,
            "correlations": between_runs(gains, "relation", ["held_out_accuracy", "gain"], "pearson"),
            "depths": depths(gains),
            "shared_heads": shared_heads(by_model(described, extracts, self.notes)),
        }

    def _frequent(self, record: Record) -> pd.DataFrame:
        best = record.tables["best_heads"].query(self._in_view)
        best = best[(best["count"] >= record.run["settings"]["min_arcs"]) & ~best["relation"].map(is_punctuation)]
        return best.assign(
            depth=100 * best["layer"] / record.run["model"]["layers"], low=best["gain_low"], high=best["gain_high"]
        )


def _arcs(words: pd.DataFrame) -> Arcs:
    starts = np.flatnonzero(words["position"] == 1)[1:]
    columns = (np.split(words[name].to_numpy(), starts) for name in ("word", "governor", "relation"))
    trees = tuple(
        Tree("", Path(), 0, tuple(forms), tuple(governors.tolist()), tuple(relations))
        for forms, governors, relations in zip(*columns, strict=True)
    )
    return Arcs.of(Corpus("", trees, (), {}))


def depths(gains: pd.DataFrame) -> pd.DataFrame:
    """The place of a head that does no better than the baseline means nothing, so only the others count."""
    rows = []
    for run, of_run in gains.groupby("run", sort=False):
        clear = of_run.loc[of_run["low"] > 0, "depth"]
        rows.append((run, len(of_run), len(clear), *clear.quantile([0.5, 0.25, 0.75])))
    return pd.DataFrame(rows, columns=["run", "relations", "clear", "depth", "first_quartile", "third_quartile"])
