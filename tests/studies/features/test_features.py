"""The whole study, on models whose use of each feature is known."""

import copy
import re

import numpy as np
import pytest
import torch
import transformers

import headwise
from headwise.errors import HeadwiseError
from headwise.models.passes.word_blind import word_blind
from headwise.studies.features.page.results import FeatureResults
from tests.browser import HOSTILE
from tests.corpora.tasks.samples import conllu, write
from tests.manual import blocks
from tests.pages import check_page
from tests.studies.features import wired

BEFORE_READING = list(range(wired.READING_LAYER))


@pytest.fixture(scope="module")
def north(tmp_path_factory):
    return wired.treebank(tmp_path_factory.mktemp("wired"))


def study(network, treebank, **options):
    options = {"features": ["Number", "Gender"], "sample": 40} | options
    return headwise.features(network, tokenizer=wired.tokenizer(), treebank=treebank, **options)


@pytest.fixture(scope="module")
def both(north):
    return study(wired.network(), [north, wired.treebank(north.parent, "south")])


@pytest.fixture(scope="module")
def unread(north):
    return study(wired.network("echo"), north)


def curve(result, feature, place="controller", treebank="north", source="north"):
    rows = result.tables["steering"].query("feature == @feature and place == @place")
    return rows[rows["treebank"].str.startswith(treebank) & rows["source"].str.startswith(source)].set_index("layer")


def test_a_feature_that_is_read_is_encoded_and_used_until_the_layer_that_reads_it(both):
    summary = both.tables["summary"]
    assert set(summary["encoded"]) == set(summary["used"]) == {"above"}
    assert summary["accuracy"].min() > 97
    assert set(summary["passes_by"]) == {wired.READING_LAYER}
    for feature in "Number", "Gender":
        at_controller, at_target = curve(both, feature), curve(both, feature, "target")
        assert list(at_controller["effect"]) == pytest.approx([1, 1, 1, 0, 0], abs=0.05)
        assert list(at_controller["flipped"]) == [100, 100, 100, 0, 0]
        assert list(at_controller["verdict"]) == ["above"] * 3 + ["below"] * 2
        assert list(at_target["effect"]) == pytest.approx([0, 0, 0, 1, 1], abs=0.05)
        assert list(at_target["direct"]) == pytest.approx(list(at_target["effect"]), abs=0.01)
        assert at_controller["other"].abs().max() < 0.05
    assert both.findings[0] == "The model uses number and gender for agreement in both treebanks."
    assert " from the subject or noun to the agreeing word's position in layer 3." in " ".join(both.findings)


def test_a_feature_that_is_encoded_and_never_read_is_not_called_used(unread):
    summary = unread.tables["summary"].set_index("feature")
    assert list(summary.loc["Number", ["encoded", "accuracy", "used"]]) == ["above", 100, "below"]
    assert summary.loc["Gender", "used"] == "above"
    # The model has the number from another word, so a push at the target's position does work.
    assert curve(unread, "Number", "target").loc[4, "verdict"] == "above"
    assert unread.findings[0] == (
        "Number is encoded, but steering shows no use of it; gender is encoded, and the model uses it for agreement."
    )
    assert set(unread.tables["erasure"].query("feature == 'Number'")["verdict"]) == {"below"}


def test_a_push_that_only_damages_the_state_is_not_steering(north):
    result = study(wired.network("fragile echo"), north, features=["Number"])
    rows = curve(result, "Number").loc[BEFORE_READING]
    assert (rows["low"] > rows["control"] + 0.15).all()
    assert list(rows["reverse"]) == pytest.approx(list(rows["effect"]), abs=0.03)
    assert result.tables["summary"]["used"].item() != "above"
    assert "for the opposite direction" in result.findings[1]


def test_erasure_removes_the_preference_and_spares_the_other_feature(both):
    erasure = both.tables["erasure"]
    early, late = erasure[erasure["layer"].isin(BEFORE_READING)], erasure[~erasure["layer"].isin(BEFORE_READING)]
    assert list(early["effect"]) == pytest.approx([0.5] * 12, abs=0.05) and set(early["verdict"]) == {"above"}
    assert early["accuracy"].max() < 75 and early["control"].min() > 90 and set(late["accuracy"]) == {100}
    harm = both.tables["harm"]
    assert len(harm) == 4 and set(harm["accuracy"]) == {100} and "above" not in set(harm["verdict"])


def test_transfer_follows_what_the_model_reads_and_not_the_cosine(both):
    (shared,), (own,) = (curve(both, feature, source="south").to_dict("records") for feature in ("Number", "Gender"))
    assert (shared["effect"], shared["verdict"]) == (pytest.approx(1, abs=0.05), "above")
    # One head reads both languages' gender, so the other direction steers although the two are orthogonal.
    assert own["verdict"] == "above"
    cosines = both.tables["cosines"].query("layer == 0").groupby("feature")["cosine"]
    assert cosines.min()["Number"] > 0.95 and cosines.max()["Gender"] < 0.1
    assert both.tables["cosines"].query("layer == 0")["ceiling"].min() > 0.95


@pytest.mark.full
def test_a_direction_that_the_model_does_not_read_does_not_transfer(north):
    network = wired.network()
    with torch.no_grad():
        network.transformer.h[wired.READING_LAYER - 1].attn.c_attn.weight[wired.SOUTHERN_GENDER] = 0
    treebanks = [north, wired.treebank(north.parent, "south")]
    result = study(network, treebanks, features=["Gender"], transfer_by_layer=True)
    assert list(curve(result, "Gender", source="south")["verdict"]) == ["below"] * 5
    assert result.tables["gaps"][["feature", "lacks"]].to_numpy().tolist() == [["Gender", "preference"]]
    assert "transfer_by_layer" in result.figures


def test_a_saved_direction_gives_the_same_probabilities_through_edit_states(unread):
    row = unread.tables["directions"].query("feature == 'Gender' and place == 'controller' and layer == 2").iloc[0]
    assert (row["from_value"], row["to_value"], row["learnt_from"]) == ("Masc", "Fem", "NOUN")
    pair = unread.tables["pairs"].query("feature == 'Gender' and value == 'Masc'").iloc[0]
    saved = unread.tables["pair_scores"].query("pair == @pair.pair and edit == 'controller' and layer == 2").iloc[0]
    model = headwise.load_model(wired.network("echo"), tokenizer=wired.tokenizer())
    direction, network = torch.tensor(unread.arrays["directions"][row["row"]]), wired.network("echo")

    def push_the_noun(states, where):
        states[:, 2] += direction

    ids = torch.tensor([[0, *model.tokenizer(pair["sentence"][: pair["start"]])["input_ids"]]])
    with headwise.edit_states(network, push_the_noun, layers=2), torch.no_grad():
        found = network(ids).logits[0, -1].log_softmax(-1)[[wired.WORDS.index(pair[form]) for form in ("good", "bad")]]
    assert found.tolist() == pytest.approx([saved["good_after"], saved["bad_after"]], abs=1e-3)


def test_one_feature_gets_the_same_numbers_alone(north, unread):
    alone = study(wired.network("echo"), north, features=["gender"])
    columns = ["effect", "low", "high", "control", "reverse", "other"]
    assert curve(alone, "Gender")[columns].to_numpy() == pytest.approx(curve(unread, "Gender")[columns].to_numpy())


def test_a_word_blind_model_encodes_nothing_and_uses_nothing(north):
    model = headwise.load_model(network := wired.network(), tokenizer=wired.tokenizer())
    with word_blind(model):
        result = study(network, north)
    assert "above" not in {*result.tables["summary"]["encoded"], *result.tables["summary"]["used"]}
    assert set(result.tables["gaps"]["lacks"]) == {"preference"} and result.tables["steering"].empty
    assert "the model does not clearly prefer the agreeing form" in result.findings[1]


@pytest.mark.parametrize("seed", range(3))
def test_a_model_with_random_weights_uses_nothing(north, seed):
    torch.manual_seed(seed)
    config = copy.deepcopy(wired.network().config)
    config.n_layer, config.initializer_range = 2, 0.2
    assert "above" not in set(study(transformers.GPT2LMHeadModel(config), north).tables["summary"]["used"])


@pytest.mark.full
def test_too_few_pairs_leave_a_gap_with_its_cause(tmp_path, open_page):
    treebank = wired.treebank(tmp_path, plural_stems=wired.STEMS[:4])
    result = study(wired.network(), treebank, features=None)
    gaps = {(gap.feature, gap.lacks): gap.cause for gap in result.tables["gaps"].itertuples()}
    assert "No word with a lemma has the feature Case" in gaps["Case", "encoding"]
    assert "no minimal pair for Person" in gaps["Person", "pairs"]
    assert re.search("leaves 120 with Sing and 12 with Plur|Too few nouns", str(gaps))
    assert result.tables["summary"].set_index("feature").loc["Number", "used"] == "none"
    assert any(re.match("The use of .*case.* could not be tested", finding) for finding in result.findings)
    check_page(result, open_page)


def test_few_sentences_get_numbers_and_no_verdict(north):
    result = study(wired.network(), north, features=["Number"], sample=12)
    assert result.tables["summary"][["used", "pairs"]].to_numpy().tolist() == [["none", 12]]
    assert "its use could not be tested" in result.findings[0] and "12 minimal pairs are too few" in result.findings[1]
    assert result.tables["gaps"]["cause"].item() == "A verdict needs 30 sentences, and the sample has 12."


def test_the_sample_has_both_values_equally_often_and_is_independent_of_the_file_s_order(north, unread, tmp_path):
    assert set(unread.tables["pairs"].groupby(["feature", "value"]).size()) == {20}
    sentences = north.read_text(encoding="utf-8").strip().split("\n\n")
    shuffled = write(tmp_path / "north.conllu", "\n\n".join(reversed(sentences)) + "\n\n")
    again = study(wired.network("echo"), shuffled)
    assert list(again.tables["pairs"]["sentence"]) == list(unread.tables["pairs"]["sentence"])
    assert np.allclose(again.arrays["directions"], unread.arrays["directions"], atol=1e-4)


def test_bad_input_is_refused_before_the_model_loads(north, tmp_path):
    bare = write(tmp_path / "bare.conllu", conllu("1 cats cat NOUN _ _ 2 nsubj", "2 sleep sleep VERB _ _ 0 root"))
    for options, message in [
        ({"treebank": north, "features": ["Tense"]}, "feature must be one of Number, Gender, Case, Person"),
        ({"treebank": [north, north]}, "twice"),
        ({"treebank": [north, bare], "lexicon": bare}, "--lexicon covers one language"),
        ({"treebank": bare}, "needs lemmas and features"),
    ]:
        with pytest.raises(HeadwiseError, match=message):
            headwise.features(tmp_path / "no-model", **options)


def test_a_reader_chooses_a_sentence_and_a_layer_and_sees_both_forms(both, open_page):
    pairs = both.tables["pairs"]
    tables = both.tables | {"pairs": pairs.assign(sentence=pairs["sentence"] + " ".join(HOSTILE))}
    page = open_page(headwise.Result(both.run, tables, both.arrays).html)
    page.select_option("[data-state=sentence]", "3")
    pair = pairs.iloc[3]
    scores = both.tables["pair_scores"].query("pair == @pair.pair and treebank == @pair.treebank")
    assert page.inner_text(".steered") == pair["sentence"] + " ".join(HOSTILE)
    assert page.inner_text(".steered .target") == pair["good"]
    for layer in 1, 4:
        page.select_option("[data-state=layer]", str(layer))
        row = scores.query("edit == 'controller' and layer == @layer").iloc[0]
        expected = 100 * np.exp(row[["good_before", "bad_before", "good_after", "bad_after"]].to_numpy(float))
        shown = [float(text.strip("<% ")) for text in page.locator(".probability b").all_inner_texts()]
        assert shown == pytest.approx(list(expected), abs=0.011)


def test_the_manual_s_recipe_turns_the_model_s_choice(north):
    (code,) = (code for page, code in blocks("python") if page == "features.md")
    code = code.replace("The key to success is patience", "the baton so often sleepon").replace('"are"', '"sleepons"')
    model = headwise.load_model(wired.network(), tokenizer=wired.tokenizer())
    names = {"headwise": headwise, "model": model, "treebank": north}
    exec(code, names)
    assert names["before"].logit_difference > 3
    assert names["after"].logit_difference == pytest.approx(-names["before"].logit_difference, rel=0.2)


@pytest.mark.parametrize(
    ("used", "answer"),
    [
        ("above above above none", "The model uses number and gender for agreement in every treebank where this"),
        ("above above below above", "uses number in 1 of the 2 tested treebanks and gender in both tested treebanks."),
        ("below unclear below none", "Steering shows no clear use of number or gender in any treebank"),
        ("none none none none", "The model's use of number and gender could not be tested in any treebank."),
    ],
)
def test_the_answer_for_several_treebanks_counts_only_those_that_were_tested(both, used, answer):
    tables = both.tables | {"summary": both.tables["summary"].assign(used=used.split())}
    assert answer in headwise.Result(both.run, tables, both.arrays).findings[0]


def test_a_move_after_the_last_steered_layer_is_not_reported_as_absent(both):
    assert FeatureResults(both).late_moves() == 0
    early = both.tables["steering"].query("layer in @BEFORE_READING")
    summary = both.tables["summary"].assign(passes_after=float("nan"), passes_by=float("nan"))
    result = headwise.Result(both.run, both.tables | {"steering": early, "summary": summary}, both.arrays)
    assert result.html.count(f"<td>after layer {BEFORE_READING[-1]}, if at all</td>") == 4
    assert "In 4 tests, the move to the target comes after the last steered layer" in result.html
    assert "is seen in" not in result.html and "curves cross" not in result.html


def test_the_cosine_between_two_treebanks_is_drawn_once(both):
    drawn = FeatureResults(both).cosines
    assert not drawn.duplicated(["feature", "layer"]).any() and 2 * len(drawn) == len(both.tables["cosines"])


def test_a_result_without_steering_opens_with_the_classifier_and_its_baseline(unread):
    unsteered = ["steering", "steering_by_construction", "erasure", "harm", "pairs", "pair_scores"]
    tables = unread.tables | {name: unread.tables[name][:0] for name in unsteered}
    tables["summary"] = tables["summary"].assign(used="none", pairs=0, passes_by=float("nan"))
    result = headwise.Result(unread.run, tables, unread.arrays)
    assert result.findings[0] == "Number and gender are encoded, but their use could not be tested."
    assert "Commonest value" in result.figures["accuracies"] and "effects" not in result.figures
