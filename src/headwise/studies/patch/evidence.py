"""What `patch` says in an atlas."""

from typing import Any

import pandas as pd

from headwise.results.record import Record
from headwise.runs.evidence import (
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
from headwise.studies.patch.page.findings import why_no_attending, why_not_traced
from headwise.studies.patch.page.results import CONTROLS, MARGIN, PREVIOUS_WORD, PatchResults, controls_of

_CONTRASTS_PER_SENTENCE = 0.12
_STRONGEST = 5
_AGAINST = {"random": "uses", "also_previous": "uses_also_previous", "same_value": "uses_same_value"}


def evidence(record: Record) -> Evidence:
    if not record.tables["gap"]["told_apart"].item():
        return Evidence(gap=why_not_traced(record))
    if record.tables["gap"]["gap"].item() < 0:
        return Evidence(
            gap="The model tells the contexts apart the wrong way round, so that cannot be traced to heads."
        )
    results, scores = PatchResults(record), []
    gap = why_no_attending(results)
    if not gap and results.attending is not None:
        scores = [_score(_AGAINST[name], results.attending, name) for name in controls_of(results.attending)]
        scores.append(_score("uses_previous", results.attending, "previous_word"))
        scores.append(_score("uses_strongest", results.best, "random"))
        reach = 100 * results.attending[["all", "all_low", "all_high"]].astype(float)
        scores.append(Score("uses_all", *reach, sentences=results.attending["sentences"]))
    layers = record.tables["layer_effects"].query("part == 'attention'")
    curve = (layers[["layer", "effect", "low", "high"]] * [1, 100, 100, 100]).to_numpy().tolist()
    return Evidence(
        scores,
        gap,
        curve=curve,
        layer=peak(curve, 0),
        heads=list(results.heads["name"]),
        by_head={"agreement": (100 * results.heads["estimate"]).round(3).tolist()},
    )


def _score(measure: str, row: pd.Series, control: str) -> Score:
    numbers = row[["effect", "low", "high", control, f"over_{control}_low", f"over_{control}_high"]]
    return Score(measure, *100 * numbers.astype(float), sentences=row["sentences"])


def answer(scores: Judged) -> AtlasAnswer:
    found = against_controls(scores, *(measure for measure in _AGAINST.values() if measure in scores))
    if found.verdict == Verdict.ABOVE and scores["uses_previous"].by_margin != Verdict.ABOVE:
        return AtlasAnswer(Verdict.ABOVE, "Yes, but not clearly more than previous-word heads")
    if found.verdict == Verdict.ABOVE and scores["uses"].value < scores["uses_strongest"].value / 2:
        return AtlasAnswer(Verdict.ABOVE, "Yes, but other heads carry more")
    return found


def options(setting: Setting) -> dict[str, Any]:
    return {"sample": _contrasts(setting), "strongest": _STRONGEST, "connected": 0, "states": False, "brief": True}


def work(setting: Setting) -> float:
    """A patched run goes through a part of the layers."""
    runs = 7 + (_STRONGEST + setting.depth) / 2 + 9 * 0.7
    return 1.5 * runs * _contrasts(setting) * setting.sentence_work


def _contrasts(setting: Setting) -> int:
    return max(8, round(_CONTRASTS_PER_SENTENCE * setting.sample))


QUESTION = AtlasQuestion(
    "Does it use those heads?",
    claim="uses those heads",
    topic="use",
    measures=(
        AtlasMeasure(
            "uses",
            "Uses",
            CONTROLS["random"],
            "The heads that attend most to the subject where the verb is predicted carry {} of the agreement",
            section="attends",
            margin=100 * MARGIN,
        ),
        *(
            AtlasMeasure(_AGAINST[name], "", CONTROLS[name], "", section="attends", margin=100 * MARGIN)
            for name in ("also_previous", "same_value")
        ),
        AtlasMeasure("uses_previous", "", PREVIOUS_WORD, "", section="attends", margin=100 * MARGIN),
        AtlasMeasure("uses_strongest", "", "", "The ten heads with the largest effect carry {}", section="together"),
        AtlasMeasure("uses_all", "", "", "All heads together carry {}", section="together"),
    ),
    answer=answer,
    curve="Agreement that the layer's heads carry (%)",
    layer="The heads of layer {} carry most.",
    layer_section="layers",
    how="Where the model predicts a sentence's verb, some heads are given their mean output for subjects of the other "
    "number. They carry 100% of the agreement if that fully reverses the model's choice of verb form. “Uses” takes up "
    "to ten heads that attend to the subject from there, which need not be the best heads of “Attends”. A Yes must "
    "beat random heads, those of the ten that also attend to the previous word, and the mean for subjects of the same "
    f"number, each by {100 * MARGIN:.0f} points. Where verbs do not agree in number, gender or person is used.",
    examples="contrasts",
    corpus_key="treebank",
    options=options,
    work=work,
    evidence=evidence,
    shared="clearly carries a part of the agreement",
    compares_heads=True,
)
