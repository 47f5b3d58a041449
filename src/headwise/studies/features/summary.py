"""One row for each treebank and feature: encoded or not, where, and used or not."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from headwise.stats.verdicts import Verdict
from headwise.studies.features.best_layer import best_accuracy, best_effect
from headwise.studies.features.claims import in_any_layer
from headwise.studies.features.experiment import TreebankExperiment

_COLUMNS = (
    "treebank feature encoded accuracy accuracy_low accuracy_high baseline layer_0 encoding_layer used values effect "
    "effect_low effect_high steering_layer passes_after passes_by other_feature pairs"
)


def summary(
    experiments: Sequence[TreebankExperiment], features: Sequence[str], tables: Mapping[str, pd.DataFrame], seed: int
) -> pd.DataFrame:
    rows = []
    for experiment in experiments:
        for feature in features:
            own = {
                name: table[(table["treebank"] == experiment.label) & (table["feature"] == feature)]
                for name, table in tables.items()
            }
            row: dict[str, Any] = {"treebank": experiment.label, "feature": feature, "values": "", "other_feature": ""}
            row |= {"encoded": Verdict.NONE.value, "used": Verdict.NONE.value, "pairs": 0}
            if feature in experiment.classified:
                row |= _encoded(own["encoding"], own["lemma_scores"], seed)
            if found := experiment.steered.get(feature):
                row |= _used(own["steering"][own["steering"]["source"] == experiment.label], own["pair_scores"], seed)
                row |= {"values": " ".join(experiment.oppositions[feature].values), "pairs": len(found.scores.pairs)}
                row["other_feature"] = found.other_feature
            rows.append(row)
    return pd.DataFrame(rows, columns=_COLUMNS.split())


def _encoded(encoding: pd.DataFrame, lemma_scores: pd.DataFrame, seed: int) -> dict[str, Any]:
    best = best_accuracy(lemma_scores, seed).columns("accuracy", "accuracy_")
    return {name: float(value) for name, value in best.items()} | {
        "encoded": in_any_layer(list(encoding["verdict"])),
        "baseline": encoding["baseline"].iloc[0],
        "layer_0": encoding["accuracy"].iloc[0],
        "encoding_layer": encoding.loc[encoding["accuracy"].idxmax(), "layer"],
    }


def _used(steering: pd.DataFrame, pair_scores: pd.DataFrame, seed: int) -> dict[str, Any]:
    """Only the controller counts. A push at the target's position may act on the output embeddings alone."""
    controller, target = (steering[steering["place"] == place].set_index("layer") for place in ("controller", "target"))
    best = best_effect(pair_scores, seed).columns("effect", "effect_")
    row: dict[str, Any] = {name: float(value) for name, value in best.items()}
    row |= {"used": in_any_layer(list(controller["verdict"])), "steering_layer": controller["effect"].idxmax()}
    if row["used"] == Verdict.ABOVE and len(target):
        row |= handover(controller["effect"], target["effect"], target["verdict"])
    return row


def handover(at_controller: pd.Series, at_target: pd.Series, verdicts: pd.Series) -> dict[str, int]:
    """By layer. The last layer in which the controller's effect is the larger, and the next one that was edited."""
    leading = at_controller.index[(at_controller >= at_target) & (at_controller >= at_controller.max() / 2)]
    later = at_target[at_target.index > leading.max()] if len(leading) else at_target[:0]
    overtaking = [layer for layer in later.index if later[layer] > at_controller[layer]]
    if not overtaking or verdicts[overtaking[0]] != Verdict.ABOVE:
        return {}
    return {"passes_after": at_controller.index[at_controller.index < overtaking[0]].max(), "passes_by": overtaking[0]}
