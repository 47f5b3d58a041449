"""What `judge` says in an atlas."""

from typing import Any

import pandas as pd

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
)
from headwise.stats import ENOUGH_SENTENCES
from headwise.stats.verdicts import Verdict
from headwise.studies.judge.claims import baselines_in, with_chance

_PAIRS_PER_SENTENCE = 0.4
_GUESSES = "the best guess that needs no grammar"
_NO_ATTRACTOR = "No pair has an attractor, a noun between the two words that would agree with the wrong form."


def evidence(record: Record) -> Evidence:
    total = _against_guesses("behaves", with_chance(record.tables["judge_scores"]).query("group == 'all'").iloc[0])
    scores, gap = [total], _NO_ATTRACTOR
    if (attractors := record.tables.get("attractor_scores")) is not None:
        hard, gap = _hard_pairs(attractors), ""
        scores += [_against("behaves_hard", hard, "window"), _against_guesses("behaves_hard_guess", hard)]
    if (lens := record.tables.get("lens_scores")) is None:
        return Evidence(scores, gap)
    stays_above = (lens["low"] > total.baseline)[::-1].cummin()
    layer = int(lens["layer"][stays_above].min()) if stays_above.any() else None
    curve = lens[["layer", "accuracy", "low", "high"]].to_numpy().tolist()
    return Evidence(scores, gap, curve=curve, curve_baseline=total.baseline, layer=layer)


def _hard_pairs(attractors: pd.DataFrame) -> pd.Series:
    """Those of subject and verb, if they are enough for a verdict, and else all that have an attractor."""
    of_verbs = attractors.query("group == 'phenomenon' and name == 'subject-verb'")
    is_enough = (of_verbs["sentences"] >= ENOUGH_SENTENCES).any()
    return (of_verbs if is_enough else attractors.query("group == 'all'")).iloc[0]


def _against(measure: str, row: pd.Series, rival: str) -> Score:
    numbers = row[["accuracy", "low", "high", rival, f"over_{rival}_low", f"over_{rival}_high"]]
    return Score(measure, *numbers, sentences=row["sentences"])


def _against_guesses(measure: str, row: pd.Series) -> Score:
    guesses = [name for name in baselines_in(row.index) if name != "window"]
    return _against(measure, row, max(guesses, key=row.get))


def answer(scores: Judged) -> AtlasAnswer:
    """Most pairs can be solved from the neighbouring word. So a plain Yes rests on those with an attractor."""
    hard = against_controls(scores, "behaves_hard", "behaves_hard_guess")
    if hard.verdict == Verdict.ABOVE:
        return hard
    found = against_controls(scores, "behaves")
    if found.verdict == Verdict.ABOVE:
        # Near 100%, no model could beat the controls by the margin.
        fails = hard.verdict == Verdict.BELOW and scores["behaves_hard"].value < 100 - 2 * MARGIN
        limit = "only" if fails else "shown only"
        return AtlasAnswer(Verdict.ABOVE, f"Yes, but {limit} for neighbouring words")
    if found.verdict == Verdict.BELOW and scores["behaves"].value > 100 - MARGIN:
        return AtlasAnswer(Verdict.NONE, "Cannot tell: guessing solves the pairs too")
    return found


def options(setting: Setting) -> dict[str, Any]:
    pairs = _pairs(setting)
    return {
        "sample": pairs,
        "attractor_pairs": pairs,
        "word_blind": True,
        "scoring": "target",
        "lens": setting.layer_step,
    }


def work(setting: Setting) -> float:
    """A masked model reads a pair about twice. A decoder reads it once and a half, and scores every piece."""
    readings, scored = (1.6, 1.6 * setting.pieces) if setting.causal else (2.5, 2.5)
    # About half as many pairs again have an attractor, and all are read a second time without words.
    return 3 * _pairs(setting) * (readings * setting.sentence_work + 6 * scored * setting.output_work)


def _pairs(setting: Setting) -> int:
    return max(1, round(_PAIRS_PER_SENTENCE * setting.sample))


QUESTION = AtlasQuestion(
    "Does it behave accordingly?",
    claim="behaves accordingly",
    topic="behaviour",
    measures=(
        AtlasMeasure(
            "behaves",
            "Behaves",
            _GUESSES,
            "Of two sentences that differ only in agreement, it prefers the grammatical one in {} of the pairs",
            section="accuracy",
        ),
        AtlasMeasure(
            "behaves_hard",
            "With an attractor",
            "its own score with only one word on each side of the changed one",
            "Where a noun that would agree with the wrong form comes between the two words, it is right in {}",
            section="attractors",
        ),
        AtlasMeasure("behaves_hard_guess", "", _GUESSES, "", section="attractors"),
    ),
    answer=answer,
    curve="Pairs judged rightly, read from the layer (%)",
    layer="Of the layers that were read, the interval stays above the baseline from layer {} on.",
    layer_section="layers",
    how="A rule breaks the agreement in a sentence of the treebank, as in “the keys is here”. The model is right if it "
    "finds the original more likely. A decoder scores the whole sentence, and a masked model the words that differ. "
    "A guess needs no grammar if it goes by word frequency, by the shorter sentence or by chance, or if the model "
    "makes it when it is blind to words. "
    "Most pairs can be solved from the next word alone. So a plain Yes needs the pairs with an attractor, as in “the "
    f"keys to the door is here”, and must beat guessing and a window of three words there, each by {MARGIN} points.",
    examples="pairs",
    corpus_key="treebank",
    options=options,
    work=work,
    evidence=evidence,
)
