"""The findings on a training run, from made-up judgements whose truth is known."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import headwise
from headwise.learning.page.charts import figures
from headwise.learning.page.findings import findings_of
from headwise.learning.page.tracks import tracks_of
from headwise.learning.tables import loss_tables, score_tables
from headwise.models.checkpoints.trainer_state import losses_in, trainer_state
from headwise.paper.figures import lay_out
from headwise.results.record import Record
from headwise.studies.judge import scores
from headwise.studies.judge.learning import measurement

PHENOMENA, EACH = ["agreement", "binding", "islands", "ellipsis"], 120
PHENOMENON = np.repeat(PHENOMENA, EACH)
SURPLUS = np.tile([-1, 0, 0, 1], len(PHENOMENON) // 4)
"""How many more pieces the good sentence has."""
PAIRS = pd.DataFrame({"phenomenon": PHENOMENON, "paradigm": PHENOMENON, "key": range(len(PHENOMENON))})
PAIRS = PAIRS.assign(good_pieces=9 + SURPLUS, bad_pieces=9, baseline=0.5)


def tables_of(chances, pairs=PAIRS, seed=0):
    """`chances`: by step, the probability that each pair is right."""
    random = np.random.default_rng(seed)
    measured = {
        step: measurement(pairs.assign(correct=random.random(len(pairs)) < p), 0) for step, p in chances.items()
    }
    first = next(iter(measured.values()))
    tables = score_tables(pd.concat(each.rows("m", "judge", step, first) for step, each in measured.items()))
    return tables | loss_tables(pd.DataFrame({"series": "m", "step": list(chances), "checkpoint": ""}), {})


def run_of(chances, pairs=PAIRS):
    """Gives the outcomes, the findings and the scores."""
    tables = tables_of(chances, pairs)
    findings = [finding.text for finding in findings_of(tracks_of(Record({}, tables)), "No loss.")]
    return tables["learnt"].set_index("part"), findings, tables["scores_by_step"]


def test_a_model_that_learns_nothing_gets_no_claim_although_single_intervals_would_give_one():
    learnt, findings, by_step = run_of(dict.fromkeys(range(0, 3000, 100), 0.5))
    assert (by_step.query("group != 'length'")["low"] > 50).any()
    assert set(learnt["status"]) == {"never"} and "above" not in set(by_step["verdict"])
    assert findings[0].startswith("No checkpoint clearly beats word frequency")
    (claim,) = [finding for finding in findings if "learnt" in finding or "splitting" in finding]
    assert claim.startswith("4 phenomena were not learnt") and "The weakest are" in claim


def test_a_planted_curve_is_found_at_its_step():
    def chance(step):
        known = (PHENOMENON == "agreement") & (step >= 200) | (PHENOMENON == "binding") & (step >= 400)
        return np.where(known, 0.95, np.where(PHENOMENON == "islands", 0.3, 0.55))

    learnt, findings, _ = run_of({step: chance(step) for step in range(0, 700, 100)})
    assert learnt.loc[PHENOMENA, "status"].tolist() == ["learnt", "learnt", "never", "never"]
    assert learnt.loc[PHENOMENA[:2], "step"].tolist() == [200, 400]
    assert findings[0].endswith("2 of 4 phenomena were learnt, starting with “agreement” by step 200.")
    assert re.search(r"2 phenomena were not learnt: .* They are “islands” \S+ and “ellipsis”", " ".join(findings))


def test_the_page_says_what_was_not_learnt_and_why_two_steps_differ():
    """At step 10 the model gets a few more pairs right: enough to beat the baselines, but not the first checkpoint."""
    place, can = np.arange(len(PAIRS)) % EACH, PHENOMENON != "islands"
    chances = {0: place < 60, 10: np.where(can, place >= 46, place < 60), 20: can | (place < 60)}
    stored = headwise.load_result(Path(__file__).parents[1] / "stored/v1/training")
    result = replace(stored, tables=stored.tables | tables_of(chances, PAIRS.assign(good_pieces=9)))
    assert result.findings[0].startswith("From step 10 on, the model clearly beats word frequency")
    assert result.findings[1].startswith("The phenomenon “islands” was not learnt: it ends at 50.0%")
    assert "beats the baselines from step 10 on, but the first checkpoint only from step 20 on" in result.html


def test_if_all_was_learnt_the_weakest_is_named():
    _, findings, _ = run_of({0: 0.5, 10: np.where(PHENOMENON == "islands", 0.9, 1)})
    assert "the weakest phenomena are “islands”" in " ".join(findings) and "not learnt" not in " ".join(findings)


@pytest.mark.parametrize(("n_steps", "name"), [(11, "{}"), (25, "{} across a very long relative clause")])
@pytest.mark.filterwarnings("error:.*too wide")
def test_in_a_paper_each_cell_of_the_checkpoints_holds_its_number(n_steps, name):
    pairs = PAIRS.assign(phenomenon=PAIRS["phenomenon"].map(name.format))
    tracks = tracks_of(Record({}, tables_of(dict.fromkeys(range(0, 100_000 * n_steps, 100_000), 1), pairs)))
    (figure,) = lay_out({"checkpoints": dict(figures(tracks))["checkpoints"]}, {}, "training", "column", set())
    widths = re.findall(r'aria-roledescription="rect mark" d="M[^h]+h([\d.]+)', figure.drawing)
    assert len(widths) == 4 * min(n_steps, 21) and min(map(float, widths)) > 20  # “100” takes 18.4 pixels
    assert ("21 of 25 checkpoints" in figure.drawing) == (n_steps == 25)


def test_what_the_first_checkpoint_had_or_the_last_has_lost_is_not_learnt():
    liked, passing = PHENOMENON == "binding", PHENOMENON == "islands"
    learnt, findings, _ = run_of({step: np.where(liked | passing & (step == 1), 1, 0.2) for step in range(3)})
    assert learnt.loc[["binding", "islands"], "status"].tolist() == ["ahead", "earlier"]
    assert "learnt" not in findings[0]


def test_a_model_that_only_learns_word_frequency_does_not_beat_it():
    frequent = np.arange(len(PAIRS)) % 5 > 0
    learnt, findings, _ = run_of({0: 0.5, 10: frequent}, PAIRS.assign(baseline=frequent.astype(float)))
    assert set(learnt["status"]) == {"never"}
    assert findings[0].endswith("the accuracy ends at 80.0%, against 80.0% for word frequency.")
    assert any(finding.startswith("4 phenomena were not clearly learnt") for finding in findings)


@pytest.mark.parametrize(("fewer", "more", "decides"), [(0.95, 0.05, True), (0.95, 0.9, False), (0.1, 0.1, False)])
def test_the_splitting_decides_only_if_the_shorter_sentence_wins_when_it_is_wrong_too(fewer, more, decides):
    _, findings, _ = run_of({0: 0.5, 10: np.select([SURPLUS < 0, SURPLUS > 0], [fewer, more], 0.5)})
    assert any("splitting decides the score" in finding for finding in findings) == decides


def test_too_few_pairs_or_one_step_give_no_claim():
    assert "it takes 30 different sentences" in run_of({0: 0, 5: 1}, PAIRS[:20])[1][0]
    assert run_of({0: 0.9})[1][0].startswith("Only step 0 has been measured so far")


def test_a_checkpoints_scores_are_those_of_judge():
    correct = np.random.default_rng(0).random(len(PAIRS)) < 0.7
    judgements = PAIRS.assign(correct=correct, tie=False, distance=np.nan, attractors=np.nan)
    theirs = scores.tables(judgements, 3)["judge_scores"].query("group != 'paradigm'")
    columns = ["count", "accuracy", "low", "high", "shorter", "over_shorter_low"]
    np.testing.assert_allclose(measurement(judgements, 3).scores[columns], theirs[columns])


def test_a_measurement_gets_the_loss_that_was_logged_since_the_one_before(tmp_path):
    history = [{"step": 5, "loss": 9}, {"step": 10, "loss": 8}, {"step": 10, "eval_loss": 7}, {"step": 35, "loss": 6}]
    (tmp_path / "trainer_state.json").write_text(json.dumps({"global_step": 40, "log_history": history}))
    steps = pd.DataFrame({"series": "m", "step": [0, 10, 20, 40]})
    tables = loss_tables(steps, {"m": json.loads(json.dumps(trainer_state(tmp_path)))})
    assert tables["steps"]["loss"].fillna(0).tolist() == [0, 8, 0, 6] and tables["loss"]["eval_loss"].sum() == 7
    (tmp_path / "trainer_state.json").write_text("{")
    assert trainer_state(tmp_path) is None
    long = losses_in({"step": step, "loss": step} for step in range(1, 2001))["loss"]
    assert len(long) == 1000 and (long[2], long[2000]) == (1.5, 1999.5)
