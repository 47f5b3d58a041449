import headwise
from tests import pairs, tiny
from tests.pages import check_page


def test_the_page_of_a_search(tmp_path, open_page):
    scored = pairs.write(tmp_path / "pairs.tsv", pairs.rows(40))
    result = headwise.finetune_similarity(tiny.model("bert"), train=scored, epochs=2, search=2, out=tmp_path / "out")
    assert "search" in result.figures
    check_page(result, open_page)
