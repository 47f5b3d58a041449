"""What every page must hold to."""

from xml.etree import ElementTree

import altair as alt

from headwise.runs.declaration import study_named


def check_page(result, open_page):
    """It loads offline and fits a phone, and each figure is valid Vega-Lite and well-formed SVG."""
    page = open_page(result.html, width=375)
    assert page.locator(".findings li").all_inner_texts() == result.findings
    assert page.locator("figure svg").count() >= 2
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    for name, panels in study_named(result.study).module("page").content(result).figures.items():
        if panels:
            assert isinstance(panels[0], alt.TopLevelMixin)
            panels[0].to_dict(validate=True)
            assert ElementTree.fromstring(result.figures[name]).tag.endswith("svg")
