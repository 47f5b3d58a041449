"""From each item's changes to effects: the mean change, as a share of the mean gap between the two contexts."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from headwise.stats.bootstrap import Estimate, group_means, ratio, resampled_sums
from headwise.stats.verdicts import CLEAR, Verdict, judged
from headwise.studies.patch.plan import REGIONS, Condition, Estimated, Plan

if TYPE_CHECKING:
    from headwise.studies.patch.items import Item


def contrasts(
    choosing: "Sequence[Item]", first: Estimated, scored: "Sequence[Item]", second: Estimated
) -> pd.DataFrame:
    texts = ["context", "other_context", "answer", "other_answer"]
    rows = [
        (item.contrast.id, item.key, use, *(getattr(item.contrast, text) for text in texts), *measures)
        for use, items, found in (("scored", scored, second), ("choosing", choosing, first))
        for item, *measures in zip(items, found.measure, found.other_measure, found.gap, strict=True)
    ]
    return pd.DataFrame(rows, columns=["contrast", "key", "use", *texts, "measure", "other_measure", "gap"])


def gap(items: pd.DataFrame, seed: int) -> pd.DataFrame:
    """With too few contexts for a verdict, the model tells them apart only if every gap has the same sign."""
    scored = items[items["use"] == "scored"]
    gaps, (sentence, keys) = scored["gap"].to_numpy(), pd.factorize(scored["key"], sort=True)
    columns = {"count": len(scored), "sentences": len(keys), **scored[["measure", "other_measure"]].mean()}
    mean = group_means(gaps, np.zeros_like(sentence), 1, sentence, seed)
    table = judged(pd.DataFrame(columns | mean.columns("gap")), "gap", len(keys), digits=2)
    one_sided = (items["gap"] > 0).all() or (items["gap"] < 0).all()
    return table.assign(told_apart=table["verdict"].isin(CLEAR) | ((table["verdict"] == Verdict.NONE) & one_sided))


class Shares:
    def __init__(self, items: "Sequence[Item]", gap: np.ndarray, seed: int) -> None:
        self._sentence, self._gap, self._seed = pd.factorize(pd.Series([i.key for i in items]), sort=True)[0], gap, seed

    def __call__(self, changes: Any, among: np.ndarray | bool = True) -> Estimate:
        """`changes`: (condition, item). Each resample has its own gap."""
        by_item = np.column_stack([*changes, self._gap]) * np.reshape(among, (-1, 1))
        sums = resampled_sums(pd.DataFrame(by_item).groupby(self._sentence).sum().to_numpy(), self._seed)
        return sums.map(lambda both: ratio(both[..., :-1], both[..., -1:]))


def effects(
    layer_numbers: Sequence[int],
    plan: Plan,
    estimated: Estimated,
    changes: Mapping[Condition, np.ndarray],
    items: "Sequence[Item]",
    seed: int,
) -> dict[str, pd.DataFrame]:
    share, heads = Shares(items, estimated.gap, seed), np.arange(len(plan.order))
    layer, head = np.array(layer_numbers)[heads // plan.shape[1]], heads % plan.shape[1] + 1

    def of_kind(kind: str) -> dict[tuple[Any, int], np.ndarray]:
        return {(first, second): change for (name, first, second), change in changes.items() if name == kind}

    estimates = share(estimated.estimates.reshape(len(items), -1).T).columns("estimate", "estimate_")
    exact = pd.DataFrame(share(of_kind("head").values()).columns("effect"), index=plan.exact)
    by_head = pd.DataFrame({"layer": layer, "head": head, "rank": np.argsort(plan.order) + 1} | estimates).join(exact)

    first, second = np.array(list(of_kind("connection")), dtype=int).reshape(-1, 2).T
    ends = {"from_layer": layer[first], "from_head": head[first], "to_layer": layer[second], "to_head": head[second]}
    connections = pd.DataFrame(ends | share(of_kind("connection").values()).columns("effect"))

    together, random = share(of_kind("together").values()), share(of_kind("random").values())
    best = share([changes["together", "best", count] for _, count in plan.sets])
    sufficiency = pd.DataFrame(list(plan.sets), columns=["choice", "count"]).assign(
        **together.columns("effect"),
        **random.columns("random", "random_"),
        **(together - random).columns("over_random", "over_random_"),
        **(together - best).columns("over_best", "over_best_"),
        heads=[" ".join(f"{layer[at]}-{head[at]}" for at in chosen) for chosen in plan.sets.values()],
    )
    by_layer = _layer_effects(of_kind("layer"), share, items)
    return {"head_effects": by_head, "connections": connections, "sufficiency": sufficiency, "layer_effects": by_layer}


def _layer_effects(
    changes: Mapping[tuple[str, int], np.ndarray], share: Shares, items: "Sequence[Item]"
) -> pd.DataFrame:
    """A region's effect is a share of the gap of those items that have it."""
    parts = []
    for part in dict.fromkeys(part for part, _ in changes):
        among = np.array([part not in REGIONS or item.has(part) for item in items])
        by_layer = {layer: change for (name, layer), change in changes.items() if name == part}
        if among.any():
            about = {"part": part, "layer": list(by_layer), "count": among.sum()}
            parts.append(pd.DataFrame(about | share(by_layer.values(), among).columns("effect")))
    return pd.concat(parts, ignore_index=True)
