"""The result's tables, from the experiments on all treebanks. Each table is one family of tests."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from headwise.stats import ENOUGH_SENTENCES
from headwise.stats.bootstrap import Estimate, ratio
from headwise.stats.items import Items
from headwise.studies.features.claims import MARGIN, SHARE_OF_ERRORS, Claim, overall
from headwise.studies.features.directions import Direction, Opposition, cosine
from headwise.studies.features.effects import PairScores
from headwise.studies.features.experiment import Steered, TreebankExperiment
from headwise.studies.features.summary import summary

Experiments = Sequence[TreebankExperiment]
Row = dict[str, Any]
_COLUMNS = {
    "encoding": "treebank feature layer accuracy low high baseline verdict context_verdict word_class values words "
    "lemmas",
    "lemma_scores": "treebank feature lemma layer right words",
    "steering": "source treebank feature place layer effect low high flipped control reverse other direct verdict "
    "sentences",
    "steering_by_construction": "treebank feature construction place layer effect low high flipped control sentences",
    "erasure": "treebank feature layer accuracy low high control before effect effect_low effect_high control_effect "
    "verdict sentences",
    "harm": "treebank erased feature layer accuracy low high control before effect effect_low effect_high "
    "control_effect verdict sentences",
    "pairs": "treebank feature pair construction value distance sentence good bad start controller_start "
    "controller_end",
    "pair_scores": "treebank feature pair key edit layer good_before bad_before good_after bad_after",
    "directions": "treebank feature place learnt_from from_value to_value layer row length reliability words",
    "cosines": "source treebank feature layer cosine ceiling",
    "gaps": "treebank feature lacks cause",
}
_CONTROLS = {"controller": ("random", "reverse", "other"), "target": ("target random",)}


def make_tables(
    experiments: Experiments, features: Sequence[str], seed: int
) -> tuple[dict[str, pd.DataFrame], np.ndarray]:
    """With the directions, as (row, unit)."""
    directions, vectors = _directions(experiments, features)
    rows = {
        "encoding": _encoding(experiments, seed),
        "lemma_scores": _lemma_scores(experiments),
        "steering": _steering(experiments),
        "steering_by_construction": _by_construction(experiments),
        "erasure": _erasure(experiments),
        "harm": _harm(experiments),
        "pairs": _pairs(experiments),
        "pair_scores": _pair_scores(experiments),
        "directions": directions,
        "cosines": _cosines(experiments, features),
        "gaps": _gaps(experiments),
    }
    tables = {name: pd.DataFrame(list(rows[name]), columns=columns.split()) for name, columns in _COLUMNS.items()}
    return {"summary": summary(experiments, features, tables, seed), **tables}, vectors


def _steered(experiments: Experiments) -> Iterator[tuple[TreebankExperiment, Row, Steered]]:
    for experiment in experiments:
        for feature, found in experiment.steered.items():
            yield experiment, {"treebank": experiment.label, "feature": feature}, found


def _cells(estimate: Estimate, name: str, prefix: str = "") -> dict[str, float]:
    return {column: float(value) for column, value in estimate.columns(name, prefix).items()}


def _encoding(experiments: Experiments, seed: int) -> list[Row]:
    rows, over_majority, over_layer_0 = list[Row](), list[Claim](), list[Claim]()
    for experiment in experiments:
        for feature, found in experiment.classified.items():
            lemmas, (values, counts) = Items.of(found.lemmas), np.unique(found.values, return_counts=True)
            is_majority = found.values == values[counts.argmax()]
            columns = np.column_stack([found.is_right, is_majority, np.ones(len(is_majority))])
            shares = lemmas.resampled_sums(columns, seed).map(lambda sums: 100 * ratio(sums[..., :-1], sums[..., -1:]))
            *by_layer, majority = map(Estimate, shares.value, shares.draws.T)
            described = {"word_class": found.word_class, "values": " ".join(values), "words": len(found.values)}
            for layer, accuracy in zip(experiment.layers, by_layer, strict=True):
                row = {"treebank": experiment.label, "feature": feature, "layer": layer, "lemmas": lemmas.count}
                rows.append(row | described | _cells(accuracy, "accuracy") | {"baseline": float(majority.value)})
                for claims, rival in (over_majority, majority), (over_layer_0, by_layer[0]):
                    margin = max(SHARE_OF_ERRORS * (100 - float(rival.value)), 0.1)
                    claims.append(Claim({"baseline": accuracy - rival}, lemmas.count, margin))
    judged = zip(rows, overall(over_majority, 1), overall(over_layer_0, 1), strict=True)
    return [row | {"verdict": verdict, "context_verdict": of_context} for row, verdict, of_context in judged]


def _lemma_scores(experiments: Experiments) -> Iterator[Row]:
    for experiment in experiments:
        for feature, found in experiment.classified.items():
            by_lemma = pd.DataFrame(found.is_right).groupby(np.array(found.lemmas))
            for (lemma, right), words in zip(by_lemma.sum().iterrows(), by_lemma.size(), strict=True):
                row = {"treebank": experiment.label, "feature": feature, "lemma": lemma, "words": words}
                yield from (
                    row | {"layer": layer, "right": n} for layer, n in zip(experiment.layers, right, strict=True)
                )


def _push(scores: PairScores, place: str, layer: int) -> tuple[Row, Claim]:
    effect = scores.effect((place, layer))
    controls = {kind: scores.effect((kind, layer)) for kind in _CONTROLS[place] if (kind, layer) in scores.after}
    if "other" in controls and controls["other"].value < 0:
        # Which way another feature's direction points is arbitrary, so it gets the sign that makes it hardest to beat.
        controls["other"] = controls["other"].map(np.negative)
    row: Row = {"place": place, "layer": layer, "flipped": scores.flipped((place, layer))}
    row |= _cells(effect, "effect") | {"sentences": scores.items.count}
    row |= {"control" if "random" in kind else kind: float(control.value) for kind, control in controls.items()}
    if place == "target":
        row["direct"] = float(scores.effect(("direct", layer)).value)
    return row, Claim({kind: effect - control for kind, control in controls.items()}, scores.items.count)


def _pushes(scores: PairScores, at_target: Sequence[str]) -> Iterator[tuple[Row, Claim]]:
    """`at_target`: the constructions that have a direction there."""
    for place, of_place in ("controller", scores), ("target", scores.only(at_target)):
        for layer in _layers(of_place, place) if of_place.pairs else ():
            yield _push(of_place, place, layer)


def _layers(scores: PairScores, kind: str) -> list[int]:
    return [layer for name, layer in scores.after if name == kind]


def _steering(experiments: Experiments) -> Iterator[Row]:
    """Three families: a treebank's own direction at the controller, the same at the target, and the others'."""
    families: dict[str, list[tuple[Row, Claim]]] = {"controller": [], "target": [], "transfer": []}
    for experiment, named, found in _steered(experiments):
        for row, claim in _pushes(found.scores, list(found.at_target)):
            families[row["place"]].append((named | row | {"source": experiment.label}, claim))
        for source, scores in found.transferred.items():
            families["transfer"] += [(named | row | {"source": source}, claim) for row, claim in _pushes(scores, [])]
    for family in families.values():
        for (row, _), verdict in zip(family, overall([claim for _, claim in family]), strict=True):
            yield row | {"verdict": verdict}


def _by_construction(experiments: Experiments) -> Iterator[Row]:
    for _, named, found in _steered(experiments):
        for construction in dict.fromkeys(pair.construction for pair in found.scores.pairs):
            if (scores := found.scores.only([construction])).prefers_the_right_form():
                for row, _ in _pushes(scores, list(found.at_target)):
                    yield named | row | {"construction": construction}


def _erased(named_scores: Sequence[tuple[Row, PairScores]]) -> list[Row]:
    rows, claims = [], []
    for named, scores in named_scores:
        for layer in _layers(scores, "erased"):
            erased, random = ("erased", layer), ("erased random", layer)
            effect, control = scores.effect(erased), scores.effect(random)
            row = named | _cells(scores.accuracy(erased), "accuracy") | _cells(effect, "effect", "effect_")
            row |= {"control": float(scores.accuracy(random).value), "before": float(scores.accuracy().value)}
            rows.append(row | {"layer": layer, "control_effect": float(control.value), "sentences": scores.items.count})
            # Erasure can at most remove the preference, which is half a reversal. So its margin is half as large.
            claims.append(Claim({"random": effect - control}, scores.items.count, MARGIN / 2))
    return [row | {"verdict": verdict} for row, verdict in zip(rows, overall(claims), strict=True)]


def _erasure(experiments: Experiments) -> list[Row]:
    return _erased([(named, found.scores) for _, named, found in _steered(experiments)])


def _harm(experiments: Experiments) -> list[Row]:
    return _erased(
        [
            (named | {"erased": named["feature"], "feature": other}, scores)
            for _, named, found in _steered(experiments)
            for other, scores in found.harmed.items()
        ]
    )


def _pairs(experiments: Experiments) -> Iterator[Row]:
    for _, named, found in _steered(experiments):
        for pair in found.scores.pairs:
            violation = pair.violation
            text, site = violation.pair.good, violation.site
            controller_start, controller_end = site.tree.written[1][site.controller.index]
            yield named | {
                "pair": violation.pair.id,
                "construction": pair.construction,
                "value": pair.value,
                "distance": violation.pair.distance,
                "sentence": text,
                "good": text[slice(*violation.span)],
                "bad": violation.bad_form,
                "start": violation.span[0],
                "controller_start": controller_start,
                "controller_end": controller_end,
            }


def _pair_scores(experiments: Experiments) -> Iterator[Row]:
    for experiment, named, found in _steered(experiments):
        for at, pair in enumerate(found.scores.pairs):
            row = named | {"pair": pair.violation.pair.id, "key": pair.key}
            row["good_before"], row["bad_before"] = found.scores.before[at]
            for edit in ["controller", "erased", *(["target"] if pair.construction in found.at_target else [])]:
                for layer in experiment.edited:
                    good, bad = found.scores.after[edit, layer][at]
                    yield row | {"edit": edit, "layer": layer, "good_after": good, "bad_after": bad}


def _directions(experiments: Experiments, features: Sequence[str]) -> tuple[list[Row], np.ndarray]:
    rows, vectors = list[Row](), list[np.ndarray]()

    def add(experiment: TreebankExperiment, opposition: Opposition, place: str, direction: Direction) -> None:
        row = {"treebank": experiment.label, "feature": opposition.feature, "place": place, "words": direction.n_words}
        row |= {"learnt_from": direction.learnt_from, "from_value": opposition.first, "to_value": opposition.second}
        for layer, vector, reliability in zip(experiment.layers, direction.vectors, direction.reliability, strict=True):
            measures = {"length": float(np.linalg.norm(vector)), "reliability": float(reliability)}
            rows.append(row | measures | {"layer": layer, "row": len(vectors)})
            vectors.append(vector)

    for experiment in experiments:
        for opposition, direction in experiment.directions.items():
            if opposition.feature in features:
                add(experiment, opposition, "controller", direction)
        for feature, found in experiment.steered.items():
            for direction in found.at_target.values():
                add(experiment, experiment.oppositions[feature], "target", direction)
    return rows, np.array(vectors, np.float32)


def _cosines(experiments: Experiments, features: Sequence[str]) -> Iterator[Row]:
    """Between the two treebanks' directions for the values that `treebank` opposes."""
    for experiment, source in permutations(experiments, 2):
        for feature in features:
            opposition = experiment.oppositions.get(feature)
            if opposition in experiment.directions and opposition in source.directions:
                own, other = experiment.directions[opposition], source.directions[opposition]
                cosines, ceilings = cosine(own.vectors, other.vectors), np.sqrt(own.reliability * other.reliability)
                named = {"source": source.label, "treebank": experiment.label, "feature": feature}
                for layer, value, ceiling in zip(experiment.layers, cosines, ceilings, strict=True):
                    yield named | {"layer": layer, "cosine": float(value), "ceiling": float(ceiling)}


def _gaps(experiments: Experiments) -> Iterator[Row]:
    for experiment in experiments:
        gaps = list(experiment.gaps)
        for feature, found in experiment.steered.items():
            if (count := found.scores.items.count) < ENOUGH_SENTENCES:
                cause = f"A verdict needs {ENOUGH_SENTENCES} sentences, and the sample has {count}."
                if len(found.scores.pairs) < experiment.size - 1:
                    cause += f" {experiment.drawer.shortfall(feature)}"
                gaps.append((feature, "verdict", cause))
            if not found.at_target:
                gaps.append((feature, "target", "No construction has enough further pairs to learn a direction there."))
        for feature, lacks, cause in gaps:
            yield {"treebank": experiment.label, "feature": feature, "lacks": lacks, "cause": cause}
