"""What repeats across languages, on simulated runs with planted signals."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import headwise
from benchmarks.atlas import simulate
from headwise.atlases import across, page
from headwise.atlases.ledger import Ledger
from headwise.atlases.page import charts, drawings, repeats
from headwise.atlases.page.view import AtlasView
from headwise.report import svg
from headwise.stats import small_samples
from tests.atlases.parallel import PUD


def simulated(folder, treebanks):
    return headwise.load_atlas(simulate(folder, treebanks, {"small": 6}, ["nsubj", "obj"]))


@pytest.fixture(scope="module")
def atlas(tmp_path_factory):
    return simulated(tmp_path_factory.mktemp("simulated"), [*PUD, "Czech-CAC", "Czech-CLTT"])


def test_the_head_that_all_languages_share_is_found_and_no_other(atlas):
    heads = atlas.tables["shared_heads"].set_index("work")
    assert list(heads.loc["nsubj", ["head", "languages", "best_in", "verdict"]]) == ["3-2 a", 21, 21, "above"]
    assert heads.at["nsubj", "value"] == pytest.approx(30, abs=2)
    # Each language's own best head gains 30 here too, but no one head does so in all.
    assert "obj" not in heads.index and "for 1 of 2 relations" in " ".join(atlas.findings)
    assert list(atlas.tables["shared_layers"].loc[0, ["layer", "in_layer", "depth"]]) == [3, 21, 50]


def test_gains_follow_the_splitting_alone_and_the_findings_say_how_few_the_languages_are(atlas):
    verdicts = atlas.tables["factors"].groupby("factor")["verdict"].agg(set).to_dict()
    assert verdicts == {"pieces_per_word": {"below"}, "objects_first": {"unclear"}, "family": {"unclear"}}
    said = " ".join(atlas.findings)
    assert "smaller in languages whose words the tokenizer splits into more pieces" in " ".join(atlas.summary)
    assert "head 3-2 a is the best head in 21 of 21 languages" in atlas.summary[1] and len(atlas.summary) <= 5
    assert "the same best head: 3-2 a for nsubj" in said
    assert "only 21 languages, 13 of them Indo-European" in atlas.notes[-1]
    czech = atlas.tables["atlas"].query("language == 'Czech' and measure == 'attends'")["gain"]
    (once,) = atlas.tables["languages"].query("language == 'Czech' and measure == 'attends'")["gain"]
    assert len(czech) == 3 and once == pytest.approx(czech.mean())


def test_heads_that_are_noise_around_the_baseline_are_seldom_called_shared():
    random, names = np.random.default_rng(0), {("m", "uses"): [str(head) for head in range(144)]}
    tables = [
        across.shared_heads({("m", "uses", "work"): list(zip(PUD, random.normal(size=(16, 144)), strict=False))}, names)
        for _ in range(200)
    ]
    assert np.mean([(table["verdict"] != "unclear").any() for table in tables]) <= 0.05


@pytest.mark.full
def test_an_unfinished_model_a_tiny_treebank_and_a_namesake_change_nothing(tmp_path):
    ledger = Ledger.load(simulate(tmp_path, [*PUD[:4], "Czech-CAC"], {"small": 6, "late": 6}, ["nsubj"]))
    for folder in tmp_path.glob("runs/*/late__*"):
        shutil.rmtree(folder)
    ledger.treebanks["Czech-CAC"].family = ""
    ledger.save(tmp_path)
    atlas = headwise.load_atlas(tmp_path)
    assert atlas.findings[-1].startswith("These tests do not show whether late") and atlas.draw().is_file()
    assert set(atlas.tables["factors"]["languages"]) == {4}

    scores, depth = atlas.tables["atlas"], atlas.tables["depth"]
    scores.loc[scores["treebank"] == "Czech-CAC", "sentences"] = 3
    depth.loc[depth["treebank"] == "Czech-CAC", "value"] = -999
    chart, *_ = charts.of_model(AtlasView(atlas.tables), "small")
    assert min(row.get("value", 0) for rows in svg.specification(chart)["datasets"].values() for row in rows) > -50


@pytest.mark.parametrize(
    ("layers", "said"),
    [
        ([2, 2, 5, 5, 3], "layer 2 (2 of 5 languages), and as often in layer 5."),
        ([1, 2, 3, 4, 5], "No two languages have the same best layer for attention."),
    ],
)
def test_a_tie_between_layers_is_said(atlas, layers, said):
    scores = atlas.tables["atlas"][atlas.tables["atlas"]["treebank"].isin(PUD[:5])].copy()
    scores.loc[scores["measure"] == "attends", "layer"] = layers
    tables = atlas.tables | across.tables(scores, atlas.tables["treebanks"], {"small": 6})
    assert said in " ".join(finding.text for finding in repeats.shared_layers(AtlasView(tables), "small"))


def test_the_overlap_of_each_two_languages_is_said_and_shown(tmp_path):
    effects = np.zeros((3, 40))
    effects[0, :10] = effects[1, :10] = effects[2, 4:14] = np.arange(10, 0, -1)
    by_head = {("small", "uses", "agreement"): list(zip(["Arabic", "Chinese", "Czech"], effects, strict=True))}
    overlap = across.head_overlaps(by_head, {("small", "uses"): [f"1-{head}" for head in range(1, 41)]})
    tables = simulated(tmp_path, PUD[:3]).tables | {"head_overlap": overlap}
    html = page.draw(tables, {"sample": 500, "seed": 0}, linked=False)[0]["models/small.html"]
    assert "two languages share 7.3 of the heads" in html and "of the same layers would share 2.5" in html
    assert html.count("<td>10<small>1.00</small>") == 2 and html.count("<td>6<small>") == 4


def test_a_few_languages_get_no_verdict(tmp_path):
    atlas = simulated(tmp_path, PUD[:7])
    assert {*atlas.tables["factors"]["verdict"], *atlas.tables["shared_heads"]["verdict"]} == {"none"}
    assert not any("clear" in finding for finding in atlas.findings)


def test_intervals_over_a_dozen_languages_cover_the_truth():
    random, covered = np.random.default_rng(0), []
    for x, y in random.normal(size=(400, 2, 12)):
        tests = small_samples.mean(x), small_samples.difference(x[:8], 3 * y[:4]), small_samples.rank_correlation(x, y)
        covered.append([test.low < 0 < test.high for test in tests])
        assert covered[-1] == [test.p > 0.05 for test in tests]
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.03)
    assert small_samples.mean([1, 2, 3])[:3] == pytest.approx((2, 2 - 4.303 / 3**0.5, 2 + 4.303 / 3**0.5), abs=1e-3)


def test_an_atlas_that_was_saved_in_format_1_opens_whole(tmp_path):
    saved = shutil.copytree(Path(__file__).parents[1] / "stored/v1/atlas", tmp_path / "atlas")
    expected, atlas = pd.read_csv(saved / "tables/atlas.csv"), headwise.load_atlas(saved)
    numbers = ["value", "low", "high", "baseline"]
    np.testing.assert_allclose(atlas.tables["atlas"][numbers], expected[numbers])
    assert expected["value"].notna().sum() > 10 and atlas.draw().is_file()


def test_a_crowded_picture_draws_every_treebank_and_names_the_outer_ones(atlas, monkeypatch):
    view = AtlasView(atlas.tables)
    picture = drawings.Gains(view, view.pairs, 620)
    whole = picture.svg()
    monkeypatch.setattr(drawings, "_CROWDED", 20)
    crowded = picture.svg()
    assert crowded.count("<path") == whole.count("<path")
    attends = atlas.tables["atlas"].query("measure == 'attends'").sort_values("gain")["treebank"].tolist()
    named = re.findall(r'aria-label="([^:"]+):', crowded.partition("Encodes")[0])
    assert len(attends) == 23 and named == attends[:10] + attends[-10:]
