"""What `judge` says in an atlas."""

from typing import Any

from headwise.results.record import Record
from headwise.runs.evidence import YES_OR_NO, Evidence, Measure, Question, Score, Setting
from headwise.studies.judge.page.findings import CHANCE

_PAIRS_PER_SENTENCE = 0.4


def evidence(record: Record) -> Evidence:
    total = record.tables["judge_scores"].query("group == 'all'").iloc[0]
    against = total["baseline"], total["over_baseline_low"], total["over_baseline_high"]
    if total["baseline"] < CHANCE:
        against = CHANCE, total["low"] - CHANCE, total["high"] - CHANCE
    scores = [Score("behaves", total["accuracy"], total["low"], total["high"], *against, sentences=total["sentences"])]
    if (lens := record.tables.get("lens_scores")) is None:
        return Evidence(scores)
    stays_above = (lens["low"] > against[0])[::-1].cummin()
    layer = int(lens["layer"][stays_above].min()) if stays_above.any() else None
    curve = lens[["layer", "accuracy", "low", "high"]].to_numpy().tolist()
    return Evidence(scores, curve=curve, curve_baseline=against[0], layer=layer)


def options(setting: Setting) -> dict[str, Any]:
    return {"sample": _pairs(setting), "scoring": "target", "lens": setting.layer_step}


def work(setting: Setting) -> float:
    """A masked model reads a pair about twice. A decoder reads it once and a half, and scores every piece."""
    readings, scored = (1.6, 1.6 * setting.pieces) if setting.causal else (2.5, 2.5)
    return _pairs(setting) * (readings * setting.sentence_work + 6 * scored * setting.output_work)


def _pairs(setting: Setting) -> int:
    return max(1, round(_PAIRS_PER_SENTENCE * setting.sample))


QUESTION = Question(
    "Does it behave accordingly?",
    claim="behaves accordingly",
    topic="behaviour",
    measures=(
        Measure(
            "behaves",
            "Behaves",
            "word frequency or chance, whichever does better",
            "Of two sentences that differ only in agreement, it prefers the grammatical one in {} of the pairs",
            section="accuracy",
        ),
    ),
    answers=YES_OR_NO,
    curve="Pairs judged rightly, read from the layer (%)",
    layer="Of the layers that were read, the interval stays above the baseline from layer {} on.",
    layer_section="layers",
    how="A rule breaks the agreement in a sentence of the treebank, as in “the keys is here”. The model is right if it "
    "finds the original more likely. A decoder scores the whole sentence, and a masked model the words that differ.",
    examples="pairs",
    corpus_key="treebank",
    options=options,
    work=work,
    evidence=evidence,
)
