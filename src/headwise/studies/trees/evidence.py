"""What `trees` says in an atlas."""

from headwise.results.record import Record
from headwise.runs.evidence import YES_OR_NO, Evidence, Measure, Question, Score, Setting

_PROBE_WORK = 8e5
"""For each word and dimension: the training of all probes in all folds."""
_LEAST_TRAINING = 200
"""Sentences. Fewer are gone through more often."""


def evidence(record: Record) -> Evidence:
    best, by_layer, baselines = (
        record.tables[name].query("metric == 'uuas'") for name in ("best_scores", "tree_scores", "baselines")
    )
    found, chain = best.iloc[0], baselines.set_index("baseline").loc["chain"]
    numbers = *found[["value", "low", "high"]], *chain[["value", "gain_low", "gain_high"]]
    curve = by_layer[["layer", "value", "low", "high"]].to_numpy().tolist()
    scores = [Score("encodes", *numbers, sentences=chain["sentences"])]
    return Evidence(scores, curve=curve, curve_baseline=chain["value"], layer=found["layer"])


def work(setting: Setting) -> float:
    trained_on = max(setting.sentences, _LEAST_TRAINING)
    return setting.sentences * setting.sentence_work + trained_on * _PROBE_WORK * setting.words * setting.width


QUESTION = Question(
    "Does it encode the syntax?",
    claim="encodes the syntax",
    topic="encoding",
    measures=(
        Measure(
            "encodes",
            "Encodes",
            "linking each word to its neighbour",
            "From the distances between the words' hidden states, a probe recovers {} of the tree's arcs",
            section="layers",
        ),
    ),
    answers=YES_OR_NO,
    curve="Arcs that a probe recovers (%)",
    layer="Of the layers that were probed, layer {} is chosen most often.",
    layer_section="layers",
    how="A linear probe learns to place words so that their distances are those in the tree. It is trained on some "
    "sentences and scored on others, by the share of arcs in the tree that it gives (UUAS).",
    examples="sentences",
    corpus_key="test",
    options=lambda setting: {"sample": setting.sample, "layer_step": setting.layer_step},
    work=work,
    evidence=evidence,
)
