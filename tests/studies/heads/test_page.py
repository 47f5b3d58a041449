from dataclasses import replace

import pytest
from playwright.sync_api import expect

import headwise
from headwise.corpora.treebank import load_sample
from headwise.studies.heads.page import examples
from headwise.studies.heads.page.results import HeadsResults
from tests import tiny
from tests.browser import HOSTILE
from tests.pages import check_page
from tests.trees import treebank


@pytest.fixture(scope="module")
def result(english):
    return headwise.heads(tiny.model("bert"), english, min_arcs=30)


def test_a_click_on_a_head_shows_its_own_predictions(result, open_page):
    page = open_page(result.html)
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


def test_the_misses_can_be_filtered(result, open_page):
    page, misses = open_page(result.html), result.tables["misses"]
    page.select_option("#miss-relation", label="det")
    page.select_option("#miss-landing", label="sibling")
    wanted = misses.query("relation == 'det' and landing == 'sibling'")
    assert page.inner_text("#miss-count").startswith(f"{len(wanted)} of")
    page.fill("#miss-word", "THE")
    with_word = wanted[["word", "governor_word", "predicted_word"]].map(lambda word: "the" in word.lower()).any(axis=1)
    assert 0 < with_word.sum() < len(wanted)
    assert page.inner_text("#miss-count").startswith(f"{with_word.sum()} of")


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


def test_the_pages_samples_keep_to_their_budgets(result, monkeypatch):
    for name, value in {"TEXT_BYTES": 3000, "PREDICTION_BYTES": 2000, "MOST_MISSES": 50}.items():
        monkeypatch.setattr(examples, name, value)
    data = examples.explorer_data(HeadsResults(result))
    assert len(str(data["sentences"]).replace(" ", "")) <= 3000 + 2 * len(data["sentences"])
    assert 0 < sum(len(relation["arcs"]) for relation in data["relations"]) * 48 <= 2000
    assert 0 < len(data["misses"]) <= 50 < data["allMisses"]


def test_any_two_runs_can_be_set_against_each_other(result, english, open_page):
    others = [
        headwise.heads(tiny.model("bert"), load_sample("es")),
        headwise.heads(replace(tiny.model("gpt2"), name=HOSTILE[2]), english),
    ]
    result = headwise.compare([result, *others])
    check_page(result, open_page)
    page, table = open_page(result.html), result.tables["correlations"]
    row = table.query("metric == 'gain'").iloc[-1]
    page.select_option("#across", label=row["first_run"])
    page.select_option("#up", label=row["second_run"])
    page.click("button[value=gain]")
    expect(page.locator("#agreement")).to_have_text(f"Pearson {row['correlation']:.0f}, over {row['count']} relations.")
    expect(page.locator("#two-runs circle")).to_have_count(int(row["count"]))
