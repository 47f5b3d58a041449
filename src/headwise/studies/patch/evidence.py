"""What `patch` says in an atlas."""

from typing import Any

import pandas as pd

from headwise.results.record import Record
from headwise.runs.evidence import YES_OR_NO, Evidence, Measure, Question, Score, Setting
from headwise.stats.verdicts import Verdict
from headwise.studies.patch.plan import BEST

_CONTRASTS_PER_SENTENCE = 0.12
_STRONGEST = 5
_RANDOM = "as many random heads of the same layers"


def evidence(record: Record) -> Evidence:
    gap = record.tables["gap"].iloc[0]
    if not gap["told_apart"] or gap["gap"] < 0:
        return Evidence(
            gap=f"On {gap['count']} contrasts, the run does not show that the model's choice of verb follows the "
            "subject's number. So that cannot be traced to heads."
        )
    layers, heads = record.tables["layer_effects"].query("part == 'attention'"), record.tables["head_effects"]
    if len(heads) <= BEST:
        return Evidence(gap=f"This compares {BEST} heads with others, and the model has only {len(heads)} in all.")
    sets = record.tables["sufficiency"]
    sets = sets[sets["count"] == BEST].set_index("choice")

    def score(measure: str, row: pd.Series) -> Score:
        numbers = row[["effect", "low", "high", "random", "over_random_low", "over_random_high"]]
        return Score(measure, *100 * numbers.astype(float), sentences=gap["sentences"])

    return Evidence(
        [score("uses", sets.loc["attending"]), score("uses_strongest", sets.loc["best"])],
        curve=(layers[["layer", "effect", "low", "high"]] * [1, 100, 100, 100]).to_numpy().tolist(),
        layer=layers["layer"][layers["effect"].idxmax()],
        heads=[f"{layer}-{head}" for layer, head in zip(heads["layer"], heads["head"], strict=True)],
        by_head={"agreement": (100 * heads["estimate"]).round(3).tolist()},
    )


def options(setting: Setting) -> dict[str, Any]:
    return {"sample": _contrasts(setting), "strongest": _STRONGEST, "connected": 0, "states": False}


def work(setting: Setting) -> float:
    """A patched run goes through half of the layers, on average. Up to 400 sentences score the heads' attention."""
    runs = 6 + (_STRONGEST + 12 + setting.depth) / 2
    return (1.5 * runs * _contrasts(setting) + min(400, setting.sentences)) * setting.sentence_work


def _contrasts(setting: Setting) -> int:
    return max(3, round(_CONTRASTS_PER_SENTENCE * setting.sample))


QUESTION = Question(
    "Does it use those heads?",
    claim="uses those heads",
    topic="use",
    measures=(
        Measure(
            "uses",
            "Uses",
            _RANDOM,
            "The ten heads that follow the subject best carry {} of the subject's effect on the verb's number",
            section="attends",
        ),
        Measure(
            "uses_strongest",
            "Strongest heads",
            _RANDOM,
            "The ten heads with the largest effect, whatever they attend to, carry {}",
            section="together",
        ),
    ),
    answers=YES_OR_NO | {Verdict.ABOVE: "More than others"},
    curve="Effect that the layer's heads carry (%)",
    layer="The heads of layer {} carry most.",
    layer_section="layers",
    how="The model reads a sentence with its subject in the other number, while some heads give their output from the "
    "original sentence. They carry the share by which that turns its choice of verb back. “Uses” takes the ten heads "
    "that follow the subject best, and “Strongest heads” the ten with the largest effect.",
    examples="contrasts",
    corpus_key="treebank",
    options=options,
    work=work,
    evidence=evidence,
    shared="clearly carries a part of the effect in {clear} of {tested} behaviour(s)",
)
