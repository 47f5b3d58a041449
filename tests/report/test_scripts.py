"""The scripts that pages share, in both browsers."""

from importlib.resources import files

import numpy as np
import pytest

from headwise.report.wording import fixed

STATIC = files("headwise.report") / "static"
ROW = "<tr><th>relation</th>" + "<td>12,345.67</td>" * 9


@pytest.fixture
def page(tab, tmp_path):
    style, *scripts = ((STATIC / name).read_text("utf-8") for name in ("page.css", "page.js", "fit.js", "words.js"))
    scripts.append("window.folded = folded;")  # Firefox's driver sees no constants
    headings = "".join(f"<th>column {number}</th>" for number in range(10))
    (tmp_path / "scripts.html").write_text(
        f'<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><style>{style}</style>'
        '<div id="tip"></div>'
        f'<div style="width: 330px"><div class="scroll"><table><thead><tr>{headings}<tbody>{ROW}</table></div></div>'
        f'<script id="data" type="application/json">0</script><script>{"".join(scripts)}</script>',
        encoding="utf-8",
    )
    tab.goto((tmp_path / "scripts.html").as_uri())
    return tab


def test_numbers_are_rounded_once_and_as_python_does(page):
    values = [88.47, 88.5, 6.25, 0.125, 2.675, -0.04, -1234.55, 1e-30, *np.random.default_rng(0).normal(0, 50, 200)]
    written = page.evaluate("(values) => values.map((x) => [0, 1, 2].map((digits) => fixed(x, digits)))", values)
    assert written == [[fixed(value, digits) for digits in range(3)] for value in values]
    assert written[0] == ["88", "88.5", "88.47"]


def test_filters_match_whole_words_in_any_script(page):
    cases = [
        ("Another one", "the", False),
        ("Other, THE end", "the", True),
        ("in New  York.", "new york", True),
        ("el año", "a", False),
        ("cafe\u0301 noir", "café", True),
        ("cafe\u0301 noir", "cafe", False),
        ("İstanbul", "istanbul", True),
        ("किताब पढ़ो", "कि", False),
        ("a (b) c", "(b)", True),
        ("我喜欢音乐和电影", "音乐", True),
        ("我喜欢音乐和电影", "音", False),
        ("我在IBM工作", "ibm", True),
        ("ฉันชอบดนตรี", "ชอบ", True),
    ]
    matches = page.evaluate("(cases) => cases.map(([text, word]) => holdsWords(text, folded(word)))", cases)
    assert matches == [expected for *_, expected in cases]


def test_a_table_that_is_too_wide_becomes_a_list_of_named_values(page):
    cells = page.evaluate("""async () => {
        await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
        return [...document.querySelectorAll("td")].map((td) => [td.dataset.heading, td.getBoundingClientRect().right]);
    }""")
    assert [heading for heading, right in cells if right <= 330] == [f"column {number}" for number in range(1, 10)]
