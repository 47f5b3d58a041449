import pytest
import transformers
from playwright.sync_api import expect

import headwise
from tests import squad, tiny
from tests.browser import HOSTILE
from tests.pages import check_page


@pytest.fixture(scope="module")
def answerer(tmp_path_factory):
    return tiny.save(tmp_path_factory.mktemp("answerer"), auto=transformers.AutoModelForQuestionAnswering)


def test_the_page_of_the_experiment(answerer, english, tmp_path, open_page):
    (tmp_path / "t.toml").write_text('[[templates]]\nrelation = "det"\nquestion = "</script> {governor}?"\n')
    check_page(headwise.questions(answerer, treebank=english, templates=tmp_path / "t.toml"), open_page)


def test_wrong_answers_are_listed_as_text_and_filtered(answerer, tmp_path, open_page):
    asked = [squad.entry("x", HOSTILE[0], HOSTILE[2] + " a", "a"), *squad.planted(9, 0)]
    result = headwise.questions(answerer, data=squad.write(tmp_path / "q.json", asked))
    page, wrong = open_page(result.html), result.tables["answers"].query("exact_match == 0")
    expect(page.locator("#answer-count")).to_contain_text(f"{len(wrong)} of {len(wrong)} answers")
    page.locator("#answer-word").fill("scrip")
    expect(page.locator("#answer-list .example")).to_have_count(0)
    page.locator("#answer-word").fill("script")
    expect(page.locator("#answer-list .example")).to_contain_text([HOSTILE[2]])
    expect(page.locator("#answer-list mark.gold")).to_have_text(["a"])
    predicted = "".join(page.locator("#answer-list mark.predicted").all_inner_texts())
    assert predicted == wrong.set_index("id")["predicted"]["x"]
    texts = result.tables["contexts"].set_index("context")["text"]
    for row in wrong.itertuples():
        assert texts[row.context].startswith(row.predicted, row.predicted_start)
        assert texts[row.context].startswith(row.gold, row.gold_start)
    page.locator("#answer-word").fill("")
    page.locator("#answer-kind").select_option("a")
    expect(page.locator("#answer-count")).to_contain_text(f"{(wrong['relation'] == 'a').sum()} of")
