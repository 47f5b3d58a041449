"""The pages in Chromium, offline and at the width of a phone."""

import re
import shutil
from urllib.parse import unquote

import pytest

import headwise
from benchmarks.atlas import simulate
from headwise.atlases.ledger import Ledger
from tests.atlases.test_across import PUD
from tests.browser import HOSTILE


@pytest.fixture
def visit(open_page):
    def visit(path, width=375):
        page = open_page('<link rel="icon" href="data:,">', width)
        page.goto(path.as_uri())
        return page

    return visit


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = simulate(tmp_path_factory.mktemp("site"), PUD[:10], {"small": 6, "deep": 10}, ["nsubj"])
    (atlas := headwise.load_atlas(folder)).draw()
    return atlas


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= 375


def test_links_lead_from_the_index_to_a_sentence(whole, visit, tmp_path):
    page = visit(shutil.copytree(whole.folder, tmp_path / "moved") / "index.html")
    assert page.locator(".findings li").all_inner_texts() == whole.findings and fits(page)
    page.locator("#model-1").get_by_role("link", name="Spanish-GSD/test").click()
    assert page.url.endswith("languages/Spanish.html#t-Spanish-GSD-test--masked") and fits(page)
    assert "headless" in page.locator("figure svg .role-legend").text_content()
    page.locator(".answers").first.get_by_role("link", name="Its sentences").first.click()
    sentence = page.locator("#explore .example").first
    sentence.scroll_into_view_if_needed()
    assert re.search("gat|vaca", sentence.inner_text()) and fits(page)


def test_every_link_has_its_file_and_its_section(whole):
    pages = [whole.folder / "index.html", *whole.folder.glob("languages/*"), *whole.folder.glob("models/*")]
    links = [(p, link) for p in pages for link in re.findall(r'(?:href|src)="(?!data:)([^"]*)"', p.read_text("utf-8"))]
    linked = {link.partition("#")[0].removeprefix("../") for _, link in links if "runs/" in link}
    assert linked == {report.relative_to(whole.folder).as_posix() for report in whole.folder.glob("runs/*/*/*.html")}
    assert {report.split("/")[1] for report in linked} == {"heads", "trees", "judge", "patch"}
    for page, link in links:
        path, _, section = link.partition("#")
        target = (page.parent / unquote(path) if path else page).read_text("utf-8")
        assert not section or f'id="{section}"' in target, link


def test_one_model_on_one_treebank_is_one_page_with_four_answers(whole, visit, tmp_path):
    folder = shutil.copytree(whole.folder, tmp_path / "one")
    ledger = Ledger.load(folder)
    ledger.pairs, ledger.treebanks = ledger.pairs[:1], dict(list(ledger.treebanks.items())[:1])
    ledger.save(folder)
    page = visit((atlas := headwise.load_atlas(folder)).draw())
    assert not list(folder.glob("static/*")) and not list(folder.glob("languages/*")) and fits(page)
    assert [text.split("?")[0] + "?" for text in atlas.findings] == page.locator(".answer h4").all_inner_texts()
    assert len(atlas.findings) == 4 and all(
        name in page.locator("figure svg").text_content() for name in ("Attends", "Behaves")
    )
    assert "<iframe" in atlas._repr_html_() and "runs/heads" not in atlas._repr_html_()


def test_the_table_sorts_with_gaps_last_and_keeps_its_order_in_the_address(site, visit, tmp_path):
    page = visit(shutil.copytree(site.folder, tmp_path / "site") / "index.html", 1280)
    names = page.locator("#model-1 tbody tr:visible th > a")
    by_gain = site.tables["atlas"].query("model == 'small' and measure == 'behaves'")
    assert by_gain["gain"].isna().sum() == 2
    for ascending in False, True:
        page.locator("#model-1").get_by_role("button", name="Behaves").click()
        assert names.all_inner_texts() == list(
            by_gain.sort_values("gain", ascending=ascending, kind="stable")["treebank"]
        )
    page.get_by_label("Find").fill("uralic")
    page.wait_for_url(re.compile("find=uralic"))
    page.reload()
    assert names.all_inner_texts() == ["Finnish-PUD"] and page.get_by_label("Sort by").input_value() == "behaves"


def test_a_models_page_fits_a_phone_and_names_stay_text(site, visit, tmp_path):
    folder = shutil.copytree(site.folder, tmp_path / "site")
    name, ledger = " ".join(HOSTILE) + " 漢#?", Ledger.load(folder)
    ledger.models[name] = ledger.models.pop("small")
    for pair in ledger.pairs:
        pair.model = name if pair.model == "small" else pair.model
    ledger.treebanks["Arabic-PUD"].language = name
    ledger.save(folder)
    page = visit(headwise.load_atlas(folder).draw())
    assert name in page.locator("h1").inner_text()
    page.get_by_role("link", name="What repeats").first.click()
    assert name in page.locator("h1").inner_text() and page.locator("figure svg").count() == 9 and fits(page)
    page.get_by_role("link", name="Arabic-PUD").click()
    assert name in page.locator("h1").inner_text() and fits(page)
