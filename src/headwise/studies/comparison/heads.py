"""Results of `heads` side by side: gains, their correlation (thesis 3.4), depth, and heads that languages share."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from headwise.corpora.corpus import Corpus
from headwise.corpora.treebank import Tree
from headwise.results.record import Record
from headwise.stats.bootstrap import ratio
from headwise.studies.comparison.extract import HEADLINE, Extract, means, rows_by_key
from headwise.studies.syntax.arcs import Arcs
from headwise.studies.syntax.scores import Scores

_GAINS = ["relation", "count", "layer", "head", "depth", "held_out_accuracy", "offset_accuracy", "gain", "low", "high"]
_SHARED = ["model", "run", "relation", "others", "layer", "head", "same_head", "rank", "accuracy", "gain", "own_gain"]
_SHARED += ["map_correlation", "other_map_correlation"]


def extract(record: Record, signal: str, direction: str, seed: int) -> Extract:
    arcs, model = _arcs(record.tables["words"]), record.run["model"]
    shown = [arcs.relations[index] for index in arcs.frequent(record.run["settings"]["min_arcs"])]
    view = f"signal == '{signal}' and direction == '{direction}'"
    best = record.tables["best_heads"].query(view).set_index("relation").loc[shown].reset_index()
    best = best.assign(depth=100 * best["layer"] / model["layers"], low=best["gain_low"], high=best["gain_high"])

    scores = Scores.of(arcs, tuple(model["signals"]), record.arrays["predictions"], record.run["seed"])
    hit, guessed = scores.held_out(signal, direction) == arcs.governor, arcs.baseline_offsets[arcs.relation]
    items = pd.DataFrame(
        {
            "key": np.array(list(rows_by_key(arcs.keys)), dtype=object)[arcs.sentence],
            "part": np.array(arcs.relations, dtype=object)[arcs.relation],
            "metric": "gain",
            "sum": 100.0 * hit - 100.0 * (arcs.offset == guessed),
            "count": 1,
        }
    )[(arcs.relation >= 0) & ~arcs.punctuation]
    scored = means("", pd.concat([items.assign(part="all"), items[items["part"].isin(shown)]]))
    overall = scored.estimate(np.array([row for _, row in sorted(scored.rows.items())]), seed)["all", "gain"]
    rows = [("all", "gain", *map(float, (overall.value, *overall.interval)))]
    rows += [(row.relation, "gain", row.gain, row.low, row.high) for row in best.itertuples()]
    accuracy = record.tables["head_scores"].query(view).groupby("relation")["accuracy"]
    maps = {relation: accuracy.get_group(relation).to_numpy() for relation in shown}
    return Extract(record.run, pd.DataFrame(rows, columns=HEADLINE), [scored], best[_GAINS], maps)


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
    for run, own in gains.groupby("run", sort=False):
        clear = own.loc[own["low"] > 0, "depth"]
        rows.append((run, len(own), len(clear), *clear.quantile([0.5, 0.25, 0.75])))
    return pd.DataFrame(rows, columns=["run", "relations", "clear", "depth", "first_quartile", "third_quartile"])


def shared_heads(models: Mapping[str, Mapping[str, Extract]]) -> pd.DataFrame:
    """For each model's runs on different corpora: how the head that is best on the others does on this one."""
    rows = []
    for model, runs in models.items():
        totals: dict[str, list[np.ndarray]] = {}
        for each in runs.values():
            for relation, cells in (each.maps or {}).items():
                totals.setdefault(relation, []).append(cells)
        sums = {relation: np.sum(maps, axis=0) for relation, maps in totals.items()}
        for run, each in runs.items():
            assert each.maps is not None and each.table is not None
            elsewhere = {name: sums[name] - own for name, own in each.maps.items() if len(totals[name]) > 1}
            for row in each.table[each.table["relation"].isin(list(elsewhere))].itertuples():
                own, chosen = each.maps[row.relation], int(elsewhere[row.relation].round(9).argmax())
                layer, head = np.add(divmod(chosen, each.run["model"]["heads"]), 1)
                rank = 1 + int((own > own[chosen]).sum())
                alike = dict(zip(elsewhere, _correlations(own, list(elsewhere.values())), strict=True))
                scores = own[chosen], own[chosen] - row.offset_accuracy, row.gain
                maps = alike.pop(row.relation), pd.Series(alike, dtype=float).mean()
                others = len(totals[row.relation]) - 1
                rows.append((model, run, row.relation, others, layer, head, rank == 1, rank, *scores, *maps))
    return pd.DataFrame(rows, columns=_SHARED)


def _correlations(own: np.ndarray, others: Sequence[np.ndarray]) -> np.ndarray:
    x, y = own - own.mean(), np.array(others) - np.mean(others, axis=1, keepdims=True)
    return 100 * ratio(y @ x, np.linalg.norm(x) * np.linalg.norm(y, axis=1))
