"""A simulated atlas's pages in Chromium, offline and at the width of a phone."""

import re
import shutil

import pytest

import headwise
from benchmarks.atlas import simulate
from headwise.atlases.ledger import Ledger
from tests.atlases.parallel import PUD
from tests.browser import HOSTILE, fits


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = simulate(tmp_path_factory.mktemp("site"), PUD[:10], {"small": 6, "deep": 10}, ["nsubj"])
    (atlas := headwise.load_atlas(folder)).draw()
    return atlas


@pytest.mark.full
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


@pytest.mark.full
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
