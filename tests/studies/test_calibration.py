"""Small seeded runs of benchmarks/calibration, and results that differ in nothing but their seed."""

from dataclasses import replace
from pathlib import Path

import pytest

import headwise
from benchmarks.calibration import ablate, atlas, clusters, judge, layers, margins, patch, patch_items, stimuli


@pytest.mark.parametrize(
    ("simulation", "runs"),
    [(layers, 8), (ablate, 6), (clusters, 4), (judge, 6), (patch, 6), (atlas, 12), (margins, 4), (patch_items, 4)],
)
@pytest.mark.quick_for(judge, patch)
def test_intervals_cover_the_truth_and_only_planted_effects_are_claimed(simulation, runs):
    """The bounds are what the full run's targets allow in so few runs."""
    shares = simulation.run(runs, 0)

    def of(kind):
        return [share for name, share in shares.items() if name.startswith(kind)]

    assert sum(of("coverage")) / len(of("coverage")) >= 0.9
    assert max(of("false claim")) <= 1 / runs
    assert min(of("found")) >= 1 - 1 / runs


@pytest.mark.parametrize("study", ["probe", "layers", "clusters", "ablate", "questions"])
def test_the_same_predictions_differ_by_exactly_0_whatever_the_seed(study, undrawn):
    result = headwise.load_result(Path(__file__).parents[1] / "stored" / "v1" / study)
    differences = headwise.compare([result, replace(result, run=result.run | {"seed": 3})]).tables["differences"]
    assert len(differences)
    assert not differences[["difference", "low", "high"]].to_numpy().any()


def test_skewed_differences_of_few_items_give_few_false_verdicts():
    shares = stimuli.run(1000, 0, sizes=[16], shapes=["skewness 2"])
    assert shares["false claim: skewness 2, 16 items"] <= 0.07
    assert shares["for comparison, the plain t-test errs: skewness 2, 16 items"] >= 0.2
    assert shares["found: an interaction of 2.4 standard deviations, 16 items"] >= 0.95
