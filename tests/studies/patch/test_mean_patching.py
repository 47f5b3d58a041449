"""Mean patching against a plain implementation, and the verdict on attending heads in models wired by hand."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats

import headwise
from headwise.errors import NotApplicable
from headwise.report.wording import fixed
from headwise.runs.result import redraw
from headwise.studies.patch import tables
from headwise.studies.patch.evidence import QUESTION
from tests.atlases.answers import answer_to
from tests.models.scoring.language_models import language
from tests.pages import check_page
from tests.plain import PARTS
from tests.studies.patch import wired
from tests.studies.patch.plain import FEED_FORWARD
from tools.reference.declarations import undeclared

QUICK = {"strongest": 3, "connected": 0, "states": False}


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    return wired.treebank(tmp_path_factory.mktemp("toy") / "toy.conllu")


def patch(network, *contrasts, **options):
    return headwise.patch(network, *contrasts, tokenizer=wired.tokenizer(), **QUICK | options)


def sets_of(result):
    return result.tables["sufficiency"].drop_duplicates("choice", keep="last").set_index("choice")


@pytest.fixture(scope="module")
def carried(toy):
    return patch(wired.network(), treebank=toy, states=True, patch_heads=["3-2", "2-4"])


@pytest.fixture(scope="module")
def relayed(toy):
    return patch(wired.network(attending_writes=0, relay_writes=1), treebank=toy, connected=2)


def test_where_the_attending_head_carries_the_number_the_answer_is_yes(carried):
    sets = sets_of(carried)
    assert sets.at["attending", "heads"] == "3-2" and sets.at["named", "heads"] == "3-2 2-4"
    assert list(sets.loc[["attending", "named", "all"], "effect"]) == pytest.approx([1, 1, 1], abs=0.02)
    assert set(sets.at["previous_word", "heads"].split()) == {"1-1", "4-1"}
    assert list(sets.loc["attending", ["random", "previous_word", "same_value"]]) == pytest.approx([0, 0, 0], abs=0.02)
    assert answer_to(QUESTION, QUESTION.evidence(carried)) == "Yes"
    said = " ".join(carried.findings)
    assert "The model uses the heads that attend to the subject" in said
    assert "is copied to the verb's position in layer 3 of 4" in said
    assert f"you named (3-2 and 2-4) gives {100 * sets.at['named', 'effect']:.1f}% of a full reversal" in said


def test_the_sections_that_an_atlas_links_to_show_its_numbers(carried):
    def section(name):
        return re.search(f'<section id="{name}">.*?</section>', without_charts, re.DOTALL)[0]

    def cell(value):
        return f'">{fixed(value)} '

    # Other values than the wired 0 and 1, so that no number can stand in for another.
    sets, layers = (carried.tables[name].copy() for name in ("sufficiency", "layer_effects"))
    for at, column in enumerate(["effect", "random", "also_previous", "same_value", "previous_word", "all"]):
        sets[column] = 0.1011 * (at + 1) + 0.007 * np.arange(len(sets))
    sets.loc[sets["choice"] == "all", "effect"] = sets.query("choice == 'attending'")["all"].item()
    layers["effect"] = 0.013 * np.arange(len(layers))
    result = headwise.Result(
        carried.run, carried.tables | {"sufficiency": sets, "layer_effects": layers}, carried.arrays
    )
    without_charts, found = re.sub("<svg.*?</svg>", "", result.html, flags=re.DOTALL), QUESTION.evidence(result)
    sections = {measure.name: measure.section for measure in QUESTION.measures}
    assert {score.measure for score in found.scores} == set(sections)
    for score in found.scores:
        assert cell(score.value) in section(sections[score.measure])
        assert np.isnan(score.baseline) or cell(score.baseline) in section(sections[score.measure])
    assert len(found.curve) == 4 and all(cell(point[1]) in section("layers") for point in found.curve)


def test_a_brief_run_has_the_findings_and_the_evidence_of_a_whole_one(carried, toy):
    brief = patch(wired.network(), treebank=toy, states=True, patch_heads=["3-2", "2-4"], brief=True)
    assert brief.findings == carried.findings
    assert QUESTION.evidence(brief).as_text() == QUESTION.evidence(carried).as_text()
    assert list(brief.tables["sufficiency"].query("choice == 'best'")["count"]) == [10]
    assert "accuracy" in carried.tables["head_effects"] and "accuracy" not in brief.tables["head_effects"]


def test_where_it_attends_but_another_path_carries_the_number_the_answer_is_no(relayed):
    sets = sets_of(relayed)
    assert sets.at["attending", "heads"] == "3-2" and sets.at["attending", "effect"] == pytest.approx(0, abs=1e-4)
    assert list(sets.loc[["previous_word", "all"], "effect"]) == pytest.approx([1, 1], abs=0.02)
    assert answer_to(QUESTION, QUESTION.evidence(relayed)) == "No"
    assert "The model uses" not in " ".join(relayed.findings)


def test_a_previous_word_head_that_happens_to_meet_the_subject_is_no_yes(tmp_path):
    network = wired.network(attending_writes=0, relay_writes=1, relays=1)
    result = patch(network, treebank=wired.treebank(tmp_path / "toy.conllu", between=1))
    attending = sets_of(result).loc["attending"]
    assert "1-1" in attending["heads"] and attending["effect"] == pytest.approx(1, abs=0.03)
    assert answer_to(QUESTION, QUESTION.evidence(result)) == "No"


def test_a_decoder_is_ranked_where_the_subject_is_not_the_word_before_the_answers_position(toy, tmp_path):
    near = wired.treebank(tmp_path / "near.conllu", between=1)
    result = patch(wired.network(), treebank=[toy, near])
    assert set(result.tables["contrasts"]["context"].str.partition("___")[0].str.count(" ")) == {3, 4}
    assert sets_of(result).at["attending", "heads"] == "3-2"


def test_a_second_path_limits_the_yes_and_a_whole_layer_is_not_its_own_control(toy):
    both = patch(wired.network(relay_writes=0.7), treebank=toy)
    assert answer_to(QUESTION, QUESTION.evidence(both)) == "Yes, but not clearly more than previous-word heads"
    whole_layer = patch(wired.network(subject_heads=(1, 2, 3, 4)), treebank=toy)
    assert sets_of(whole_layer).loc["attending", ["count", "random"]].tolist() == pytest.approx([4, 0], abs=1e-4)
    assert answer_to(QUESTION, QUESTION.evidence(whole_layer)) == "Yes"


def test_a_rare_value_is_named_as_the_reason_for_no_verdict(tmp_path):
    result = patch(wired.network(), treebank=wired.treebank(tmp_path / "toy.conllu", plurals=8))
    assert answer_to(QUESTION, QUESTION.evidence(result)) == "Cannot tell"
    assert any("count as only 26" in note and "8 with Number=Plur" in note for note in result.run["notes"])


def test_a_head_that_attends_evenly_does_not_attend_to_the_subject_whatever_it_carries(toy):
    result = patch(wired.network(attends=False), treebank=toy)
    found = QUESTION.evidence(result)
    assert sets_of(result).at["best", "effect"] == pytest.approx(1, abs=0.05)
    assert not found.scores and "no head attends to the subject" in found.gap


def test_a_model_that_always_prefers_the_singular_leaves_a_gap(tmp_path):
    mostly_singular = wired.treebank(tmp_path / "toy.conllu", plurals=12)
    result = patch(wired.network(attending_writes=0, bias=1), treebank=mostly_singular)
    assert result.tables["contrasts"]["measure"].mean() > 3 and abs(result.metrics["gap"]) < 0.5
    assert "does not prefer the right verb form where the subject has Number=Plur" in QUESTION.evidence(result).gap
    assert result.tables["gap"]["sentences"].item() == 4 * 40 * 12 // 52


def test_gender_is_used_where_verbs_show_no_number_and_adjacent_subjects_are_not(tmp_path):
    gendered = wired.treebank(tmp_path / "a.conllu", feature="Gender", values={"Sing": "Masc", "Plur": "Fem"})
    result = patch(wired.network(), treebank=gendered, sample=40)
    assert result.tables["contrasts"]["value"].value_counts().to_dict() == {"Masc": 20, "Fem": 20}
    assert "Head 3-2 does most to carry the subject's gender to the verb" in result.findings[0]
    heads = result.tables["head_effects"].copy()
    unpatched = heads.query("layer == 1").index[0]
    heads.loc[unpatched, ["effect", "low", "high", "estimate"]] = np.nan, np.nan, np.nan, 2.0
    doubtful = replace(result, tables={**result.tables, "head_effects": heads}).findings[0]
    assert doubtful.startswith("Head 3-2 helps") and doubtful.endswith("a head that was not patched may do more.")
    with pytest.raises(NotApplicable, match="not beside the verb"):
        patch(wired.network(), treebank=wired.treebank(tmp_path / "b.conllu", between=0))


def given(between):
    return [
        {"context": f"the {one} {filler}".strip(), "other_context": f"the {many} {filler}".strip()}
        | {"answer": "sleeps", "other_answer": "sleep"}
        for one, many in zip(*wired.NOUNS.values(), strict=True)
        for filler in ([f"{a} {b}" for a in wired.ADVERBS for b in wired.ADVERBS[:4]] if between else [""])
    ]


def test_given_contrasts_rank_at_the_answer_and_only_where_the_cue_is_away_from_it():
    network, contrasts = wired.network(), given(between=True)
    beside = [
        row | {key: f"{word} {row[key]}" for key in ("context", "other_context")}
        for word in wired.ADVERBS
        for row in given(between=False)
    ]
    result = patch(network, contrasts + beside, sample=200)
    items, attending = result.tables["contrasts"].query("use == 'scored'"), sets_of(result).loc["attending"]
    assert attending["heads"] == "3-2" and attending["sentences"] == (~items["adjacent"]).sum() < len(items)
    said = " ".join(result.findings)
    assert "The model uses the heads that attend to the cue" in said
    assert f"This rests on {attending['sentences']} of the {len(items)} scored contrasts" in said
    result = patch(network, beside)
    assert "attending" not in sets_of(result).index and "too few contrasts have a word between" in " ".join(
        result.findings
    )


def test_the_rows_of_an_item_never_both_choose_and_score_and_count_once():
    contrasts = [row | {"item": f"item {at % 21}"} for at, row in enumerate(given(between=True))]
    result = patch(wired.network(), contrasts, sample=100)
    item_of = {row["context"]: row["item"] for row in contrasts}
    uses = result.tables["contrasts"].groupby("use")["context"].agg(lambda texts: set(map(item_of.get, texts)))
    assert uses["scored"].isdisjoint(uses["choosing"])
    assert result.tables["gap"].loc[0, ["count", "sentences"]].tolist() == [56, 14]
    gaps = result.tables["contrasts"].query("use == 'scored'").groupby("key")["gap"].mean()
    assert result.tables["gap"].at[0, "low"] == pytest.approx(stats.ttest_1samp(gaps, 0).confidence_interval().low)


def test_compare_gives_the_overlap_of_the_strongest_heads(carried, relayed, toy):
    again = patch(wired.network(), treebank=toy, seed=1, sample=40)
    compared = headwise.compare([carried, again])
    (row,) = compared.tables["head_overlap"].itertuples()
    assert (row.shared, row.heads) == (1, "3-2") and row.correlation == pytest.approx(1, abs=1e-3)
    said = " ".join(compared.findings)
    assert "1 of their strongest heads (at most 10 each) in common" in said and "The shared head is 3-2" in said
    assert 'id="overlap"' in compared.html and "head_maps" in compared.figures


def on_other_sentences(result, corpus, strongest):
    """As if of a model with 5 layers of 4 heads, of which only those numbered in `strongest` have an effect."""
    heads = pd.DataFrame([(at // 4 + 1, at % 4 + 1, 0.0) for at in range(20)], columns=["layer", "head", "estimate"])
    heads.loc[list(strongest), "estimate"] = np.linspace(0.3, 0.1, 10)
    heads["effect"] = heads["estimate"]
    contrasts = result.tables["contrasts"].assign(key=lambda rows: corpus + rows["key"])
    run = result.run | {"model": result.run["model"] | {"layers": 5, "heads": 4}}
    return headwise.Result(run, result.tables | {"head_effects": heads, "contrasts": contrasts}, result.arrays)


def test_a_comparison_across_corpora_opens_with_the_shared_heads(carried, open_page):
    runs = [on_other_sentences(carried, "north", range(10)), on_other_sentences(carried, "south", range(7, 17))]
    compared = headwise.compare(runs)
    assert compared.summary[:2] == [
        # Per layer of 4 heads, the runs have 4, 4, 2, 0, 0 and 0, 1, 4, 4, 1. So 4 × 1 / 4 + 2 × 4 / 4 = 3.
        "The two runs have 3 of their 10 strongest heads in common, "
        "where random heads of the same layers would share 3.0.",
        "The shared heads are 2-4, 3-1 and 3-2 (layer and head).",
    ]
    assert undeclared("compare", compared.tables) == []
    opening, _, rest = compared.html.partition('<section id="overlap">')
    assert "figures/head_maps.svg" in opening and "figures/headlines.svg" not in opening
    assert "figures/headlines.svg</p>" in rest and "figures/head_maps.svg</p>" not in rest
    for untrue in "sentence by sentence", "same sentences for both", "(share)":
        assert untrue not in compared.html
    check_page(compared, open_page)

    paired = headwise.compare([runs[0], on_other_sentences(carried, "north", range(7, 17))])
    assert paired.findings[0].startswith("The gap in the logit difference is exactly the same")


def test_a_result_of_release_0_2_no_longer_gives_its_verdict_on_attending_heads(tmp_path):
    saved = shutil.copytree(Path(__file__).parents[2] / "stored/v1/patch", tmp_path / "patch")
    result = redraw(saved)
    assert set(result.tables["withdrawn"]["choice"]) == {"attending"}
    page = (saved / "report.html").read_text(encoding="utf-8")
    assert "ranked those heads wrongly" in " ".join(result.findings)
    assert not any(words in page for words in ("attending head", 'id="attends"', "attends_and_used"))


def test_a_masked_model_is_not_asked_about_forms_of_unequal_length(tmp_path, monkeypatch):
    monkeypatch.setattr(wired, "VERBS", {"Sing": "walkeeeeer", "Plur": "walks"})
    task_model, trees = language("bert"), wired.treebank(tmp_path / "toy.conllu")
    with pytest.raises(NotApplicable, match=r"80 of them, mostly because .* different numbers of pieces"):
        headwise.patch(task_model.network, treebank=trees, tokenizer=task_model.model.tokenizer)


@pytest.mark.parametrize("architecture", ["bert", "llama"])
def test_every_effect_equals_the_plain_one(architecture, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_is_told_apart", lambda *_: True)  # a random model prefers nothing
    monkeypatch.setattr(wired, "VERBS", {"Sing": "walkxq", "Plur": "walkqx"})
    task_model = language(architecture)
    network, tokenizer, causal = task_model.network, task_model.model.tokenizer, architecture == "llama"
    trees = wired.treebank(tmp_path / "toy.conllu")
    found = headwise.patch(network, treebank=trees, tokenizer=tokenizer, sample=9, exact=True, connected=0).tables
    items, blocks = found["contrasts"], network.base_model.get_submodule(PARTS[architecture][0])

    def inputs(item):
        before, after = item.context.split(" ___")
        start = ([tokenizer.eos_token_id] if causal else [tokenizer.bos_token_id]) + encode(before)
        good, bad = encode(f" {item.answer}"), encode(f" {item.other_answer}")
        at = next(at for at, (one, other) in enumerate(zip(good, bad, strict=False)) if one != other)
        ids = start + good[:at]
        if causal:
            return ids, len(ids) - 1, good[at], bad[at]
        masks = [tokenizer.mask_token_id] * (min(len(good), len(bad)) - at)
        return [*ids, *masks, *encode(after), tokenizer.eos_token_id], len(ids), good[at], bad[at]

    def encode(text):
        return tokenizer.encode(text, add_special_tokens=False)

    @torch.no_grad()
    def run(item, module, units, is_output, new=None):
        """The logit difference, and what those units held at the answer."""
        (ids, place, good, bad), held = inputs(item), []

        def hook(_, args, output=None):
            values = (output if is_output else args[0]).clone()
            held.append(values[0, place, units].clone())
            if new is not None:
                values[0, place, units] = new
            return values if is_output else (values, *args[1:])

        with (module.register_forward_hook if is_output else module.register_forward_pre_hook)(hook):
            logits = network(torch.tensor([ids])).logits[0, place]
        return float(logits[good] - logits[bad]), held[0]

    def effect(*site, same_value=False):
        rows = list(items.itertuples())
        own, falls = [run(item, *site) for item in rows], []
        half = items.groupby("value").cumcount() % 2
        for item, (difference, _) in zip(rows, own, strict=True):
            donors = [
                own[other.Index][1]
                for other in rows
                if other is not item
                and half[other.Index] == half[item.Index]
                and (other.value == item.value) == same_value
            ]
            falls.append(difference - run(item, *site, torch.stack(donors).mean(0))[0])
        by_value = items.assign(fall=falls, difference=[difference for difference, _ in own])
        assert list(by_value["difference"]) == pytest.approx(list(items["measure"]), abs=1e-4)
        means = by_value.groupby("value")[["fall", "difference"]].mean().mean()
        return means["fall"] / (2 * means["difference"])

    tolerance, everything = 1e-4 / abs(found["gap"]["gap"].item()), slice(None)
    head = blocks[1].get_submodule(PARTS[architecture][2]), slice(12, 18), False
    heads = found["head_effects"].set_index(["layer", "head"])
    assert abs(effect(*head)) > 10 * tolerance
    assert heads.at[(2, 3), "effect"] == pytest.approx(effect(*head), abs=tolerance)
    assert np.corrcoef(heads["effect"], heads["estimate"])[0, 1] > 0.8
    parts = found["layer_effects"].set_index(["part", "layer"])["effect"]
    block = blocks[1].get_submodule(FEED_FORWARD.get(architecture, "output.dense")), everything, True
    for name, site in ("feed_forward", block), ("answer", (blocks[2], everything, False)):
        assert parts[name, 2] == pytest.approx(effect(*site) - effect(*site, same_value=True), abs=tolerance)
