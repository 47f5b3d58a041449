"""What `heads` says in an atlas."""

import numpy as np

from headwise.corpora.treebanks.treebank import is_punctuation
from headwise.results.record import Record
from headwise.runs.evidence import (
    MARGIN,
    AtlasAnswer,
    AtlasMeasure,
    AtlasQuestion,
    Evidence,
    Judged,
    Score,
    against_controls,
    peak,
)
from headwise.stats.verdicts import Verdict
from headwise.studies.heads.baselines import AgainstBaselines, pooled_accuracy
from headwise.syntax.arcs import Arcs
from headwise.syntax.claims import best_heads_of
from headwise.syntax.scores import Scores
from headwise.syntax.views import DIRECTIONS
from headwise.syntax.words import treebank_of

_BASELINES = {
    "attends": ("offset_accuracy", "gain_low", "gain_high"),
    "attends_blind": ("blind_accuracy", "blind_gain_low", "blind_gain_high"),
    "attends_rule": ("rule_accuracy", "rule_gain_low", "rule_gain_high"),
}


def evidence(record: Record) -> Evidence:
    run, words = record.run, record.tables["words"]
    signal, layers, n_heads = run["settings"]["signal"], run["model"]["attention_layers"], run["model"]["heads"]
    total = record.tables["overall_scores"].query("signal == @signal and direction == 'best'").iloc[0]
    arcs = Arcs.of(treebank_of(words, record.tables["comments"]))
    against = [
        Score(measure, *total[["held_out_accuracy", "low", "high", *columns]], sentences=total["sentences"])
        for measure, columns in _BASELINES.items()
    ]

    scores = Scores.of(arcs, tuple(run["model"]["signals"]), layers, record.arrays["predictions"], run["seed"])
    contest, (predictions, hits) = (
        AgainstBaselines.of(arcs, words["tag"].tolist(), run["seed"]),
        scores.of_view(signal, "best"),
    )
    layer_of, curve = scores.layer_and_head(np.arange(predictions.shape[1]))["layer"], []
    for layer in layers:
        choices = zip(arcs.relations, contest.choose(predictions[:, layer_of == layer]), strict=True)
        found = pooled_accuracy([choice for relation, choice in choices if not is_punctuation(relation)])
        curve.append([layer, *np.concatenate([found.value, *found.interval])])

    baselines = (
        best_heads_of(record, signal, "best").set_index("relation")[["offset_accuracy", "blind_accuracy"]].max(axis=1)
    )
    by_head = {
        relation: (100 * hits[:, at].sum(0) / arcs.counts[at] - baselines[relation]).round(2)
        for at, relation in enumerate(arcs.relations)
        if arcs.counts[at] >= run["settings"]["min_arcs"] and not is_punctuation(relation)
    }
    return Evidence(
        [score for score in against if not np.isnan(score.baseline)],
        gap="The treebank has no parts of speech, which the rule needs." if np.isnan(total["rule_accuracy"]) else "",
        curve=curve,
        curve_baseline=total["offset_accuracy"],
        layer=peak(curve, total["offset_accuracy"]),
        heads=[f"{layer}-{head + 1} ({way})" for way in DIRECTIONS for layer in layers for head in range(n_heads)],
        by_head=by_head,
    )


def answer(scores: Judged) -> AtlasAnswer:
    found, rule = against_controls(scores, "attends", "attends_blind"), scores.get("attends_rule")
    if found.verdict == Verdict.ABOVE and rule is not None and rule.verdict != Verdict.ABOVE:
        better = "not clearly better" if rule.gain > 0 else "no better"
        return AtlasAnswer(Verdict.ABOVE, f"Yes, but {better} than a part-of-speech rule")
    return found


QUESTION = AtlasQuestion(
    "Does it attend along the syntax?",
    claim="attends along the syntax",
    topic="attention",
    measures=(
        AtlasMeasure(
            "attends",
            "Attends",
            "guessing each relation's usual distance",
            "The best head for each relation links {} of the words to the word that they depend on",
            section="best",
        ),
        AtlasMeasure("attends_blind", "Against no words", "the same model made blind to words", "", section="best"),
        AtlasMeasure(
            "attends_rule",
            "Against a rule",
            "a rule that picks the nearest word with a given part of speech",
            "",
            section="best",
        ),
    ),
    answer=answer,
    curve="Arcs that the layer's best heads find (%)",
    layer="The heads of layer {} do best.",
    layer_section="maps",
    how="Each relation, such as subject or object, gets the attention head that follows it best, in either direction. "
    "The head is chosen on some sentences and scored on others. A Yes must beat each relation's usual distance, and "
    f"the same model with one embedding for all words (“Against no words”), each by {MARGIN} points. “Against a rule” "
    "sets the same score against a harder baseline, which is told each word's part of speech.",
    examples="explore",
    corpus_key="treebank",
    # Both directions, since a decoder sees each arc in one only. Distinct sentences are those of the probe, whose
    # states then come from this pass.
    options=lambda setting: {"sample": setting.sample, "direction": "best", "word_blind": True, "distinct": True},
    work=lambda setting: 1.7 * setting.sentences * setting.sentence_work,
    evidence=evidence,
    shared="is clearly above the usual distance and the word-blind model for {clear} of {tested} relations",
)
