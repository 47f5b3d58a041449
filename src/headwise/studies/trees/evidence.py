"""What `trees` says in an atlas."""

from headwise.results.record import Record
from headwise.runs.evidence import (
    MARGIN,
    AtlasAnswer,
    AtlasMeasure,
    AtlasQuestion,
    Evidence,
    Judged,
    Score,
    Setting,
    against_controls,
    peak,
)
from headwise.stats.verdicts import Verdict

_PROBE_WORK = 3e5
"""For each word and dimension: the training of the distance probes in all folds."""
_LEAST_TRAINING = 200
"""Sentences. Fewer are gone through more often."""
_ENOUGH_FOR_NO = 300
"""Sentences. With fewer, a probe can fail on a model that does encode the trees."""


def evidence(record: Record) -> Evidence:
    best, by_layer, baselines = (
        record.tables[name].query("metric == 'uuas'") for name in ("best_scores", "tree_scores", "baselines")
    )
    found, rivals = best.iloc[0], baselines.set_index("baseline")
    scores = []
    for measure, rival in ("encodes", rivals.loc["chain"]), ("encodes_layer_0", rivals.loc["layer_0"]):
        own, against = found[["value", "low", "high"]], rival[["value", "gain_low", "gain_high"]]
        scores.append(Score(measure, *own, *against, sentences=rival["sentences"]))
    curve, chain = by_layer[["layer", "value", "low", "high"]].to_numpy().tolist(), rivals.at["chain", "value"]
    return Evidence(scores, curve=curve, curve_baseline=chain, layer=peak(curve, chain))


def answer(scores: Judged) -> AtlasAnswer:
    """A probe that gains on the embeddings has found something, and more sentences may take it past the chain."""
    found, embeddings = against_controls(scores, "encodes", "encodes_layer_0"), scores.get("encodes_layer_0")
    may_lack_data = embeddings is None or embeddings.by_margin == Verdict.ABOVE
    if found.verdict == Verdict.BELOW and (may_lack_data or scores["encodes"].sentences < _ENOUGH_FOR_NO):
        return AtlasAnswer(Verdict.UNCLEAR, "Not shown: the probe may lack data")
    return found


def work(setting: Setting) -> float:
    """The states come from the pass that reads attention."""
    trained_on = max(setting.sentences, _LEAST_TRAINING)
    return trained_on * _PROBE_WORK * setting.words * setting.width


QUESTION = AtlasQuestion(
    "Does it encode the syntax?",
    claim="encodes the syntax",
    topic="encoding",
    measures=(
        AtlasMeasure(
            "encodes",
            "Encodes",
            "linking each word to its neighbour",
            "From the distances between the words' hidden states, a probe recovers {} of the tree's arcs",
            section="layers",
        ),
        AtlasMeasure("encodes_layer_0", "", "the same probe on the embeddings", "", section="layers"),
    ),
    answer=answer,
    curve="Arcs that a probe recovers (%)",
    layer="The probe does best in layer {}, of the layers that were tried.",
    layer_section="layers",
    how="A linear probe learns to place words so that their distances are those in the tree. It is trained on some "
    "sentences and scored on others, by the share of arcs in the tree that it gives (UUAS). A Yes must beat "
    f"linking each word to its neighbour, and the probe on the embeddings, each by {MARGIN} points. A No needs "
    f"{_ENOUGH_FOR_NO} sentences.",
    examples="sentences",
    corpus_key="test",
    options=lambda setting: {"sample": setting.sample, "layer_step": setting.layer_step, "distance_only": True},
    work=work,
    evidence=evidence,
)
