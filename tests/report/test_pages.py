from dataclasses import replace
from xml.etree import ElementTree

import altair as alt
import numpy as np
import pandas as pd
import pytest
import transformers
from playwright.sync_api import expect

import headwise
from headwise.corpora.treebank import load_sample
from headwise.report import pages
from headwise.report.heads import examples
from headwise.report.heads.shown import Shown
from headwise.results.record import Record
from tests import pairs, squad, tiny
from tests.trees import treebank, write

HOSTILE = ["</script>", "{{x}}", "<img/src=x/onerror=alert(1)>", "=1+1", "NA"]
PAGES = [*pages.STUDIES, "questions on data"]


@pytest.fixture(scope="module")
def results(english, tmp_path_factory):
    model, folder = tiny.model("bert"), tmp_path_factory.mktemp("trees")
    train, test = (replace(english, sentences=part) for part in (english.sentences[:50], english.sentences[50:]))
    files = {"train": write(folder / "train.conllu", train), "test": write(folder / "test.conllu", test)}
    tasks = [
        headwise.load_task(name, kind="dependencies", limit=n, **files) for name, n in (("arcs", 30), (HOSTILE[0], 20))
    ]
    controls = ["single_layer", "control_task", "untrained"]
    scored = pairs.write(folder / "pairs.tsv", [(HOSTILE[0], HOSTILE[2], 1), *pairs.rows(39)])
    asked = squad.write(folder / "q.json", [squad.entry("x", HOSTILE[0], HOSTILE[2] + " a", "a"), *squad.planted(9, 0)])
    tuned = headwise.finetune_questions(
        model, train=squad.write(folder / "t.json", squad.planted(20, 1)), test=asked, epochs=2, out=folder / "qa"
    )
    (folder / "t.toml").write_text('[[templates]]\nrelation = "det"\nquestion = "</script> {governor}?"\n')
    masked = tiny.network("bert", transformers.AutoModelForMaskedLM)
    heads = headwise.heads(model, english, min_arcs=30)
    others = [
        headwise.heads(model, load_sample("es")),
        headwise.heads(replace(tiny.model("gpt2"), name=HOSTILE[2]), english),
    ]
    return {
        "inspect": headwise.inspect(model, " ".join(HOSTILE), 'a "b" \\ c', pair="d"),
        "compare": headwise.compare([heads, *others]),
        "finetune_questions": tuned,
        "questions": headwise.questions(folder / "qa", treebank=english, templates=folder / "t.toml"),
        "questions on data": headwise.questions(folder / "qa", data=asked),
        "ablate": headwise.ablate(masked, english, tokenizer=model.tokenizer, removed=[1, 4], arcs=5),
        "finetune_similarity": headwise.finetune_similarity(
            model, train=scored, epochs=2, search=2, out=folder / "tuned"
        ),
        "clusters": headwise.clusters(model, scored, spacy="none"),
        "heads": heads,
        "probe": headwise.probe(model, train=train, test=test, resilience=True, untrained=True, min_arcs=25),
        "layers": headwise.layers(model, tasks, epochs=3, seeds=2, **dict.fromkeys(controls, True)),
    }


@pytest.mark.parametrize("study", PAGES)
def test_each_report_loads_offline_and_fits_a_phone(results, open_page, study):
    page = open_page(results[study].html, width=375)
    assert page.locator(".findings li").all_inner_texts() == results[study].findings
    assert page.locator("figure svg").count() >= 2
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


@pytest.mark.parametrize("study", PAGES)
def test_each_figure_is_valid_vega_lite_and_well_formed_svg(results, study):
    for name, panels in pages._package(results[study]).content(results[study]).figures.items():
        if panels:
            assert isinstance(panels[0], alt.TopLevelMixin)
            panels[0].to_dict(validate=True)
            assert ElementTree.fromstring(results[study].figures[name]).tag.endswith("svg")


@pytest.mark.parametrize("study", PAGES)
def test_a_saved_result_loads_and_redraws_the_same(results, tmp_path, study):
    result = results[study]
    assert result.save(tmp_path / "out").read_text(encoding="utf-8") == result.html
    loaded = headwise.load_result(tmp_path / "out")
    for name, table in result.tables.items():
        pd.testing.assert_frame_equal(loaded.tables[name], table, check_exact=True)
    assert (loaded.run, loaded.files) == (result.run, result.files)
    assert loaded.html == result.html


def test_wrong_answers_are_listed_as_text_and_filtered(results, open_page):
    result = results["questions on data"]
    page, wrong = open_page(result.html), result.tables["answers"].query("exact_match == 0")
    expect(page.locator("#answer-count")).to_contain_text(f"{len(wrong)} of {len(wrong)} answers")
    page.locator("#answer-word").fill("script")
    expect(page.locator("#answer-list .example")).to_contain_text([HOSTILE[2]])
    page.locator("#answer-word").fill("")
    page.locator("#answer-kind").select_option("a")
    expect(page.locator("#answer-count")).to_contain_text(f"{(wrong['relation'] == 'a').sum()} of")


def test_any_two_runs_can_be_set_against_each_other(results, open_page):
    page, table = open_page(results["compare"].html), results["compare"].tables["correlations"]
    row = table.query("metric == 'gain'").iloc[-1]
    page.select_option("#across", label=row["first_run"])
    page.select_option("#up", label=row["second_run"])
    page.click("button[value=gain]")
    expect(page.locator("#agreement")).to_have_text(f"Pearson {row['correlation']:.0f}, over {row['count']} relations.")
    expect(page.locator("#two-runs circle")).to_have_count(int(row["count"]))


def test_a_fault_in_a_chart_does_not_lose_the_tables(english, tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "draw", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        headwise.heads(tiny.model("bert"), english, limit=np.int64(5), seed=np.int64(3), out=tmp_path / "out")
    assert headwise.load_result(tmp_path / "out").run["seed"] == 3


def test_a_click_on_a_head_shows_its_own_predictions(results, open_page):
    result, page = results["heads"], open_page(results["heads"].html)
    page.locator("#maps button", has_text="from_governor").click()
    page.locator("#maps button", has_text="attention").click()
    canvas = page.locator("#gallery canvas").nth(1)
    size = canvas.bounding_box()["width"]
    canvas.click(position={"x": size * 2.5 / 4, "y": size * 1.5 / 3})
    expect(page.locator("#head-title")).to_have_text("Head 2-3 on nsubj (subject)")
    cell = "signal == 'attention' and direction == 'from_governor' and relation == 'nsubj' and layer == 2 and head == 3"
    expect(page.locator("#head-summary")).to_contain_text(
        f"{result.tables['head_scores'].query(cell)['accuracy'].item():.1f}% of 104"
    )

    words, shown = result.tables["words"], page.locator("#sentences .example")
    expect(shown).to_have_count(4)
    for example in shown.all():
        sentence = words[words["sentence"] == example.locator("p bdi").inner_text()]
        assert example.locator(".words bdi").all_inner_texts() == sentence["word"].tolist()
        roles = example.locator(".words bdi").evaluate_all("words => words.map(word => word.className)")
        row = sentence.iloc[roles.index("dependent")]
        predicted = result.arrays["predictions"][row.name, 0, 1, 1, 2]
        hit = predicted == row["governor"]
        assert (row["relation"], roles[row["governor"] - 1]) == ("nsubj", "right" if hit else "gold")
        assert roles[predicted - 1] == ("right" if hit else "wrong")
        expect(example.locator("svg g")).to_have_count(1 if hit else 2)

    page.locator('#grid [data-head="1-4"]').click()
    page.keyboard.press("ArrowDown")
    expect(page.locator("#head-title")).to_contain_text("Head 2-4")


def test_the_misses_can_be_filtered(results, open_page):
    page, misses = open_page(results["heads"].html), results["heads"].tables["misses"]
    page.select_option("#miss-relation", label="det")
    page.select_option("#miss-landing", label="sibling")
    wanted = misses.query("relation == 'det' and landing == 'sibling'")
    assert page.inner_text("#miss-count").startswith(f"{len(wanted)} of")
    page.fill("#miss-word", "THE")
    with_word = wanted[["word", "governor_word", "predicted_word"]].map(lambda word: "the" in word.lower()).any(axis=1)
    assert 0 < with_word.sum() < len(wanted)
    assert page.inner_text("#miss-count").startswith(f"{with_word.sum()} of")


def test_an_ambiguous_edge_follows_the_slider(results, open_page):
    page = open_page(results["layers"].html)
    page.select_option("#task", label="arcs")
    rows, card = (
        results["layers"].tables["ambiguous_edges"].query("task == 'arcs' and edge == 1"),
        page.locator(".edge").first,
    )
    for row in rows.itertuples():
        page.fill("#layer", str(row.layer))
        leader = row.gold if round(row.gold_score, 2) >= round(row.rival_score, 2) else row.rival
        assert card.locator(".verdict b").inner_text()[2:] == leader
    assert card.locator("p").first.inner_text() == row.text
    assert card.locator("mark.span1").inner_text() == row.text[row.span1_start : row.span1_end]
    assert row.text[row.span2_start : row.span2_end] in row.text.split()


def test_words_and_labels_stay_text_and_right_to_left_arcs_follow_their_words(open_page):
    odd = " ".join(f"{word}/6/{{{{7*7}}}}<b>" for word in HOSTILE) + " 漢字/0/root"
    page = open_page(headwise.heads(tiny.model("roberta"), treebank(odd, "הילד/2/nsubj רץ/0/root")).html)
    assert page.locator("#sentences .words").first.locator("bdi").all_inner_texts() == [*HOSTILE, "漢字"]
    expect(page.locator("#head-title")).to_contain_text("{{7*7}}<b>")
    assert page.locator("img").count() == 0
    page.select_option("#relation", label="nsubj")
    expect(page.locator("#sentences svg g")).to_have_count(1)
    first, second = (word.bounding_box() for word in page.locator("#sentences .words bdi").all())
    arrowhead = page.locator("#sentences svg path").last.bounding_box()
    assert second["x"] < arrowhead["x"] < second["x"] + second["width"] < first["x"]


def test_two_results_in_one_notebook_keep_apart(results, open_page):
    page = open_page('<meta charset="utf-8"><link rel="icon" href="data:,">' + results["heads"]._repr_html_() * 2)
    one, other = page.frames[1:]
    untouched = other.inner_text("#head-title")
    one.click("nav >> text=Sentences")
    one.select_option("#relation", label="obj")
    assert " on obj" in one.inner_text("#head-title")
    assert other.inner_text("#head-title") == untouched


def test_outside_a_notebook_show_opens_the_page(results, monkeypatch, tmp_path):
    opened = []
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("webbrowser.open", opened.append)
    results["probe"].show()
    (page,) = tmp_path.glob("*.html")
    assert (opened, page.read_text(encoding="utf-8")) == ([page.as_uri()], results["probe"].html)


def test_the_pages_samples_keep_to_their_budgets(results, monkeypatch):
    for name, value in {"TEXT_BYTES": 3000, "PREDICTION_BYTES": 2000, "MOST_MISSES": 50}.items():
        monkeypatch.setattr(examples, name, value)
    data = examples.explorer_data(Shown(results["heads"]))
    assert len(str(data["sentences"]).replace(" ", "")) <= 3000 + 2 * len(data["sentences"])
    assert 0 < sum(len(relation["arcs"]) for relation in data["relations"]) * 48 <= 2000
    assert 0 < len(data["misses"]) <= 50 < data["allMisses"]


def test_tasks_are_ordered_only_as_far_as_their_intervals_allow():
    summary = pd.DataFrame(
        [("late", 6, 5, 7, True), ("early", 1.5, 1, 2, True), ("wide", 4, 1.8, 6, True), ("noise", -3, -9, 0.5, False)],
        columns=["task", "expected_layer", "expected_low", "expected_high", "reliable"],
    ).assign(f1_first=50, f1_last=60, gain=np.arange(4), gain_low=0, center_of_gravity=5)
    found = pages.findings(
        Record(
            {"study": "layers", "model": {"layers": 12}, "settings": {"seeds": 1}},
            {"layer_summary": summary, "skipped": []},
        )
    )
    assert found[1] == "The intervals order 1 of 3 pairs of tasks: early before late. The other intervals overlap."
    assert found[2].startswith("That order rests on one seed")
    assert found[3].startswith("No depth can be given for noise:")
