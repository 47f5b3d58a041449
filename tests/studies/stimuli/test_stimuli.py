import json
import re
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from scipy import stats

import headwise
from headwise import HeadwiseError
from headwise.corpora.stimuli.stimulus import suites_of
from headwise.paper import declared_by, sources
from headwise.studies.stimuli import page as stimuli_page
from headwise.studies.stimuli.page import findings
from tests import tiny
from tests.browser import HOSTILE
from tests.corpora.stimuli.samples import suite
from tests.pages import check_page, check_views
from tests.studies.stimuli.example import HEADER, NOUNS, attraction_rows

FACTORS = ["number", "form"]
FRAME = pd.DataFrame(attraction_rows(), columns=HEADER)
REGIONS = list(HEADER[3:])
INTERACTION = "(verb;%pl_bad%) - (verb;%pl_good%) > (verb;%sg_bad%) - (verb;%sg_good%)"
TOKENIZER = tiny.tokenizer("bare")


@pytest.fixture(scope="module")
def decoder():
    return tiny.network("gpt2", transformers.AutoModelForCausalLM)


def run(network, stimuli=FRAME, kind="bare", **options):
    if stimuli is FRAME:
        options["factors"] = FACTORS
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", headwise.HeadwiseWarning)
        return headwise.stimuli(network, stimuli, tokenizer=tiny.tokenizer(kind), **options)


@pytest.fixture(scope="module")
def result(decoder):
    return run(decoder, predict=[INTERACTION, "(*;%sg_good%) < (*;%sg_bad%)"], attend=["verb:attractor"])


def ids_of(text):
    return [TOKENIZER.eos_token_id, *TOKENIZER(text)["input_ids"]]


@torch.no_grad()
def plain_bits(network, text, start=1):
    """Of a whole text, run alone. `start`: 0 leaves the start token out."""
    ids = torch.tensor([ids_of(text)[1 - start :]])
    return -network(ids).logits[0, :-1].log_softmax(-1).gather(1, ids[0, 1:, None]).sum().item() / np.log(2)


def test_a_region_is_what_it_adds_to_the_sentence_s_surprisal(decoder, result):
    expected = []
    for texts in FRAME[REGIONS].to_numpy()[:12]:
        expected += list(np.diff([0, *(plain_bits(decoder, " ".join(texts[:end])) for end in range(1, 5))]))
    regions = result.tables["regions"]
    assert list(regions["surprisal"][: len(expected)]) == pytest.approx(expected, abs=1e-3)
    assert list(regions["text"]) == list(FRAME[REGIONS].to_numpy().flat)
    assert list(regions["form"]) == list(FRAME["form"].repeat(4))
    by_words = result.tables["words"].groupby(["item", "condition", "region"], sort=False)["surprisal"].sum()
    assert list(by_words) == pytest.approx(list(regions["surprisal"]))


@torch.no_grad()
def test_a_masked_model_sees_the_whole_sentence():
    network, tokenizer = tiny.network("bert", transformers.AutoModelForMaskedLM), tiny.tokenizer("wordpiece")
    result = run(network, kind="wordpiece", limit=1)
    encoded = tokenizer("The cat by a dogs are in it.")
    places = [at for at, word in enumerate(encoded.word_ids()) if word in (3, 4)]
    expected = 0
    for at in places:
        ids = torch.tensor([encoded["input_ids"]])
        ids[0, [later for later in places if later >= at and encoded.word_ids()[later] == encoded.word_ids()[at]]] = 0
        expected -= network(ids).logits[0, at].log_softmax(-1)[encoded["input_ids"][at]].item() / np.log(2)
    regions = result.tables["regions"].set_index(["condition", "region"])["surprisal"]
    assert regions["pl_bad", "attractor"] == pytest.approx(expected, abs=1e-3)
    assert regions["pl_bad", "subject"] != regions["pl_good", "subject"]
    assert "also depends on the words after it" in result.summary[2] and "too few to test" in result.findings[0]


def test_effects_and_predictions_follow_from_the_long_table(result):
    wide = result.tables["regions"].pivot(index="item", columns=["region", "condition"], values="surprisal")
    verb = wide["verb"]
    interaction = verb.pl_bad - verb.pl_good - verb.sg_bad + verb.sg_good
    row = result.tables["effects"].set_index(["region", "effect"]).loc["verb", "number:form"]
    interval = stats.ttest_1samp(interaction, 0).confidence_interval()
    assert list(row[["value", "low", "high"]]) == pytest.approx([interaction.mean(), *interval])
    assert row["contrast"] == "(pl − sg) × (bad − good)"
    holds = result.tables["predictions"].pivot(index="item", columns="prediction", values="holds")
    totals = wide.T.groupby("condition").sum().T
    assert list(holds[1]) == list(interaction > 0) and list(holds[2]) == list(totals.sg_good < totals.sg_bad)
    assert result.metrics["accuracy"] == result.tables["suite_scores"]["accuracy"].item() == 100 * holds[1].mean()
    means = result.tables["region_means"].set_index(["region", "condition"]).loc["verb", "sg_bad"]
    within = verb.sg_bad - verb.mean(axis=1)
    assert means["high"] - means["surprisal"] == pytest.approx(
        stats.sem(within) * stats.t.ppf(0.975, 11) * (4 / 3) ** 0.5
    )


@pytest.mark.parametrize("trailing_spaces", [False, True])
def test_conditions_differ_by_exactly_nothing_until_their_words_do(decoder, monkeypatch, trailing_spaces):
    from headwise.models.scoring import Scorer

    exact, random = Scorer.__call__, np.random.default_rng(0)
    monkeypatch.setattr(Scorer, "__call__", lambda *a: [x + random.normal(0, 1e-5, len(x)) for x in exact(*a)])
    effects = run(decoder, trailing_spaces=trailing_spaces).tables["effects"]
    before = (effects["region"] == "subject") | ((effects["region"] == "attractor") & (effects["effect"] != "number"))
    assert list(effects["value"] == 0) == list(before) == list(effects["verdict"] == "none")


def test_a_planted_interaction_is_found_and_word_frequency_gets_none(decoder, monkeypatch):
    from headwise.models.scoring import Scorer

    random = np.random.default_rng(0)
    frequency = -random.gamma(3, 2, len(TOKENIZER))
    monkeypatch.setattr(Scorer, "__call__", lambda _, texts: [frequency[text.ids] for text in texts])
    effects = run(decoder).tables["effects"]
    assert effects["value"].any() and not effects.loc[effects["confound"] != "words", "value"].any()

    def attracted(text):
        own = frequency[text.ids].copy()
        verb = len(own) - len(TOKENIZER(" in it.")["input_ids"]) - 1
        own[verb] += random.normal(0, 0.2) + 2 * np.log(2) * (
            "sĠare" in "".join(TOKENIZER.convert_ids_to_tokens(text.ids))
        )
        return own

    monkeypatch.setattr(Scorer, "__call__", lambda _, texts: [attracted(text) for text in texts])
    frame = FRAME.replace({"attractor": {"a bus": "a van", "a buss": "a vans"}})
    result = run(decoder, frame, factors=FACTORS)
    row = result.tables["effects"].set_index(["region", "effect"]).loc["verb", "number:form"]
    assert row["verdict"] == "below" and row["low"] < -2 < row["high"]
    verb = result.tables["region_means"].query("region == 'verb'").set_index("condition")["surprisal"]
    assert result.findings[1].startswith("The effect of ") and "the interaction is −" in result.findings[1]
    simple = (
        [verb.sg_bad - verb.sg_good, verb.pl_bad - verb.pl_good],
        [verb.pl_good - verb.sg_good, verb.pl_bad - verb.sg_bad],
    )
    stronger = max(simple, key=lambda both: abs(sum(both)))
    assert all(f"{abs(bits):.2f} bits {'lower' if bits < 0 else 'higher'}" in result.findings[0] for bits in stronger)
    assert "at “verb”" in result.findings[1] and "just before the region may be enough" in result.findings[1]

    result.tables["effects"]["value"] /= 10
    assert "a model with random weights" in findings(result)[1].text


@torch.no_grad()
def test_attention_is_the_model_s_own(decoder, result):
    eager = tiny.network("gpt2", transformers.AutoModelForCausalLM)
    eager.config._attn_implementation = "eager"
    found = {"region": [], "before": [], "elsewhere": []}
    for texts in FRAME.query("number == 'pl' and form == 'bad'")[REGIONS].to_numpy():
        start, verb, end = (len(ids_of(" ".join(texts[:n]))) for n in (1, 2, 3))
        maps = torch.cat(eager(torch.tensor([ids_of(" ".join(texts))]), output_attentions=True).attentions).flatten(
            0, 1
        )
        found["region"].append(maps[:, verb:end, start:verb].sum(-1).mean(-1))
        found["before"].append(maps[:, verb - 1, start:verb].sum(-1))
        width = verb - start
        others = [at for at in range(width, maps.shape[-1]) if abs(at - (verb - 1)) >= width]
        found["elsewhere"].append(torch.stack([maps[:, at, at + 1 - width : at + 1].sum(-1) for at in others]).mean(0))
    table = result.tables["attention"].query("condition == 'pl_bad'")
    for query, column, name in (
        ("region", "attention", "region"),
        ("before", "attention", "before"),
        ("before", "elsewhere", "elsewhere"),
    ):
        expected = torch.stack(found[name]).mean(0).tolist()
        assert list(table.loc[table["query"] == query, column]) == pytest.approx(expected, abs=1e-5)
    before = result.tables["attention_effects"].query("query == 'before' and effect != 'number'")
    assert not before["value"].any() and set(before["verdict"]) == {"none"}


def test_without_a_start_token_the_first_piece_is_left_out(decoder):
    result = run(decoder, start_token="no", limit=2)
    first = result.tables["regions"]["surprisal"][0]
    assert first == pytest.approx(plain_bits(decoder, "The cat by", start=0), abs=1e-3)
    assert "subject" not in set(result.tables["effects"]["region"]) and "first piece" in " ".join(result.notes)
    rows = [{"item": 1, "condition": name, "sentence": f"{name} | cat"} for name in "Aa"]
    assert run(decoder, rows, start_token="no").tables["regions"]["surprisal"].isna().tolist() == [True, False] * 2
    with pytest.raises(HeadwiseError, match="--start-token yes"):
        run(decoder, rows, start_token="no", predict="(1;%A%) < (1;%a%)")


def test_a_position_with_a_leading_space_and_the_file_s_own_columns(decoder):
    row = {"item": 1, "condition": "a", "sentence": "The cat is in", "position": 3, "surprisal": 1.5, "id": "007"}
    result = run(decoder, [row], leading_space=True)
    totals = [plain_bits(decoder, text) for text in (" The cat", " The cat is", " The cat is in", " The cat is in")]
    regions = result.tables["regions"]
    assert list(regions["surprisal"]) == pytest.approx(np.diff(totals), abs=1e-3)
    assert regions.iloc[0, -3:].to_dict() == {"position": 3, "file_surprisal": 1.5, "id": "007"}
    assert list(result.tables["words"]["region"]) == ["", "", "critical", "spillover1"]
    assert "no effect to test" in result.findings[0]


def test_a_piece_in_two_regions_is_split_and_an_unreadable_item_goes_whole(decoder):
    assert TOKENIZER.tokenize("in the") == ["in", "Ġthe"]
    rows = [{"item": 1, "cond": name, "text": "in t|he| cat"} for name in "ab"]
    rows += [{"item": 2, "cond": "a", "text": "a| b| c"}, {"item": 2, "cond": "b", "text": "a| b|" + " c" * 200}]
    result = run(decoder, headwise.load_stimuli(rows, join="none"), attend=["3:1"])
    whole = plain_bits(decoder, "in the") - plain_bits(decoder, "in")
    assert result.tables["regions"]["surprisal"][1] == pytest.approx(whole / 2, abs=1e-3)
    assert len(result.tables["skipped"]) == 2 and set(result.tables["regions"]["item"]) == {"1"}
    assert any("split equally" in note for note in result.notes)


def test_repeated_items_are_no_further_evidence(decoder, result):
    twice = pd.concat([FRAME, FRAME[:8].assign(item=FRAME["item"] + 100)], ignore_index=True)
    again = run(decoder, twice, factors=FACTORS)
    pd.testing.assert_frame_equal(again.tables["effects"].iloc[:, 1:], result.tables["effects"].iloc[:, 1:], atol=1e-4)
    assert "leave out 2 repeated items" in " ".join(again.notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"predict": ["(verb;%sg%) > 1"]}, "no condition 'sg'. Its conditions are 'sg_good'"),
        ({"predict": ["(verb;%sg_bad%) >"]}, "has its end where"),
        ({"attend": ["verb"]}, "two regions with a colon"),
        ({"attend": ["verb:noun"]}, "no region 'noun'"),
    ],
)
def test_a_mistake_is_refused_before_the_model_loads(options, message):
    with pytest.raises(HeadwiseError, match=message):
        headwise.stimuli("no-such-model", FRAME, factors=FACTORS, **options)


def test_what_cannot_be_done_is_refused(decoder):
    with pytest.raises(HeadwiseError, match="cannot attend from 'subject' to 'verb'"):
        run(decoder, attend=["subject:verb"])
    with pytest.raises(HeadwiseError, match="read without the factor 'tense'"):
        run(decoder, headwise.load_stimuli(FRAME, factors=FACTORS), factors=["tense"])


def test_two_runs_effects_are_paired_by_item(result, decoder):
    other = run(tiny.network("gpt2", transformers.AutoModelForCausalLM, seed=1))
    comparison = headwise.compare([result, other])
    first, second = (
        r.tables["item_effects"].query("region == 'verb' and effect == 'form'")["value"] for r in (result, other)
    )
    row = comparison.tables["effect_differences"].set_index(["region", "effect"]).loc["verb", "form"]
    interval = stats.ttest_rel(second, first).confidence_interval()
    assert list(row[["difference", "low", "high"]]) == pytest.approx([second.mean() - first.mean(), *interval])
    assert any("of 7 effects" in finding or "No effect differs" in finding for finding in comparison.findings)


@pytest.mark.parametrize(("lost", "verdict"), [(6, "below"), (5, "unclear")])
def test_two_runs_predictions_get_an_exact_test_on_few_items(result, lost, verdict):
    """Six changes of one sign have p = 2 / 64, and five have 2 / 32."""

    def holding_from(start):
        outcomes = result.tables["predictions"].assign(holds=lambda rows: rows["item"].astype(int) > start)
        return replace(result, tables=result.tables | {"predictions": outcomes})

    comparison = headwise.compare([holding_from(0), holding_from(lost)])
    row = comparison.tables["differences"].query("metric == 'accuracy'").iloc[0]
    assert (row["difference"], row["verdict"]) == (pytest.approx(-100 * lost / 12), verdict)
    assert ("is clearly higher" if verdict == "below" else "does not differ clearly") in comparison.findings[0]
    assert not any("no verdict" in n for n in comparison.run["notes"])


def test_covariates_with_a_decimal_comma_are_numbers_unless_it_may_part_thousands(decoder):
    frame = FRAME[:8].assign(zipf=["3,5"] * 4 + ["4"] * 4, count=["1,200"] * 4 + ["40"] * 4)
    regions = run(decoder, headwise.load_stimuli(frame, factors=FACTORS, regions=REGIONS)).tables["regions"]
    assert (set(regions["zipf"]), set(regions["count"])) == ({3.5, 4}, {"1,200", "40"})


def test_a_chart_that_rests_on_fewer_items_than_the_design_gives_its_own_count(decoder):
    """Up to the verb there are only three different items."""
    rows = [
        {"item": item, "condition": verb, "sentence": f"The {NOUNS[item % 3]} | {verb} | by the {noun}"}
        for item, noun in enumerate(NOUNS[:6])
        for verb in ("is", "are")
    ]
    result = run(decoder, rows)
    verb = result.tables["effects"].query("count == 3 and value != 0")
    assert (
        f"{verb['region'].item()} (3 items)" in result.figures["effects"] and "6 items in 2 conditions" in result.html
    )
    result = replace(result, tables=result.tables | {"effects": verb})
    assert "6 items, 3 of them distinct" in result.figures["leading_region"] and "3 distinct" in result.figures["items"]


@pytest.fixture(scope="module")
def lettered(decoder):
    """Its conditions are called a to d, and only the long ones have a modifier."""
    cells = [(length, verb) for length in ("short", "long") for verb in ("is", "are")]
    rows = [
        (item, name, length, verb, f"The {noun}", f"by a {NOUNS[item]}" if length == "long" else "", verb)
        for item, noun in enumerate(NOUNS[:8], 1)
        for name, (length, verb) in zip("abcd", cells, strict=True)
    ]
    frame = pd.DataFrame(rows, columns=["item", "cond", "size", "form", "subject", "modifier", "verb"])
    return run(decoder, headwise.load_stimuli(frame, factors=["size", "form"], regions=list(frame)[4:]))


def with_clear(result, *clear):
    """Only these, each as `effect at region`, are clear."""
    effects = result.tables["effects"]
    verdicts = effects["verdict"].where(effects["verdict"] == "none", "unclear")
    verdicts = verdicts.mask((effects["effect"] + " at " + effects["region"]).isin(clear), "above")
    return replace(result, tables=result.tables | {"effects": effects.assign(verdict=verdicts)})


def tex_of(result):
    return sources(result, declared_by(stimuli_page, result), [], set())


def test_people_see_a_condition_s_levels_and_the_tables_keep_its_name(lettered):
    assert all("b: short, are" in lettered.figures[name] for name in ("leading_region", "regions"))
    assert stimuli_page.content(lettered).data["items"][0]["sentences"][1][0] == "b: short, are"
    tex = tex_of(lettered)
    assert "b: short, are" in tex["tables.tex"]
    assert "were a (short, is), b (short, are), c (long, is) and d (long, are)." in tex["methods.tex"]
    assert set(lettered.tables["region_means"]["condition"]) == set("abcd")


def test_an_effect_in_a_region_that_some_conditions_lack_is_no_finding(lettered):
    result = with_clear(lettered, "size at modifier", "form at verb")
    assert not any("modifier" in said for said in [*(finding.text for finding in findings(result)), *result.metrics])
    significant = tex_of(result)["tables.tex"].split(r"\toprule")[-1]
    assert "& verb &" in significant and "& modifier &" not in significant
    alone = findings(with_clear(lettered, "size at modifier"))[0].text
    assert alone.endswith("at any region that has words in all the compared conditions.")


def test_the_findings_say_when_no_interaction_is_clear(lettered):
    said = findings(with_clear(lettered, "form at verb", "size at verb"))[2].text
    assert said.startswith("No interaction is clear at any region. That of size and form comes closest at “verb”")
    assert not any("No interaction" in f.text for f in findings(with_clear(lettered, "size:form at verb")))


def test_each_quoted_effect_has_its_interval(lettered):
    result = with_clear(lettered, "form at verb", "size at verb", "size:form at verb")
    effects = result.tables["effects"]
    clear = effects[effects["verdict"].isin(["above", "below"])]
    intervals = re.findall(r"95% interval \D?([\d.]+) to \D?([\d.]+)", " ".join(f.text for f in findings(result)))
    assert len(clear) == 3
    assert {frozenset(ends) for ends in intervals} == {
        frozenset(f"{abs(end):.2f}" for end in (row.low, row.high)) for row in clear.itertuples()
    }


def test_the_page_of_several_suites_keeps_text_as_text(decoder, tmp_path, open_page, tab):
    for name, verb in ("one", "is"), (HOSTILE[0], HOSTILE[2]):
        items = [{"NA": [f"A {noun}", verb], HOSTILE[1]: [f"A {noun}", "are"]} for noun in NOUNS[:4]]
        content = suite(*items, name=name, regions=HOSTILE[2:4], predictions=["(2;%NA%) < (2;%{{x}}%)"])
        (tmp_path / f"{len(name)}.json").write_text(json.dumps(content))
    assert len(suites_of(headwise.load_stimuli(tmp_path))) == 2
    result = run(decoder, tmp_path)
    assert result.metrics["accuracy"] == pytest.approx(result.tables["suite_scores"]["accuracy"].mean())
    check_page(result, open_page)
    check_views(result.html, tab, tmp_path)
    page = open_page(result.html)
    page.select_option("#item-suite", HOSTILE[0])
    assert HOSTILE[2] in page.inner_text("#item-list") and HOSTILE[1] in page.inner_text("#effect-table")
