"""The pages of an atlas. One model on one treebank is a single page, and anything more is a site."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from headwise.atlases.page import answers, repeats
from headwise.atlases.page.view import AtlasView
from headwise.atlases.questions import MAIN, MEASURES, SPLITTING
from headwise.report import renderer, svg
from headwise.report.page import environment, panels_of
from headwise.report.wording import counted
from headwise.stats import MEANING_OF_CLEARLY
from headwise.sweeps.plan import file_name

Tables = Mapping[str, pd.DataFrame]
_MOST_MODELS = 4
"""Of which the index has findings. Each model's page has its own."""


def findings(tables: Tables) -> list[str]:
    return _findings(AtlasView(tables))


def draw(tables: Tables, settings: Mapping[str, Any], *, linked: bool) -> tuple[dict[str, str], str]:
    """The files by their paths, and why the charts are missing, if they are. `linked`: to the studies' reports."""
    site = _Site(view := AtlasView(tables), settings, linked=linked, inline=view.is_single)
    panels, failure = site.render()
    files = {"index.html": site.index(panels)}
    if not view.is_single:
        files |= {
            name: site.template(f"{Path(name).name}.j2").render() for name in ("static/site.css", "static/site.js")
        }
        for kind, labels in ("language", view.languages), ("model", view.models):
            for label in labels:
                files[f"{kind}s/{file_name(label)}.html"] = site.page(kind, "../", panels, label=label)
    figures = {} if failure else {f"figures/{name}.svg": svg.join(parts) for name, parts in panels.items()}
    return files | figures, failure


def draw_index(tables: Tables, settings: Mapping[str, Any]) -> str:
    """As one page that needs no other file."""
    site = _Site(view := AtlasView(tables), settings, linked=False, inline=True)
    return site.index(site.render()[0] if view.is_single else {})


def _findings(view: AtlasView) -> list[str]:
    if view.is_single:
        return [f"{answer.question.text} {answer.text}" for answer in answers.of_pair(view, *view.pairs[0])]
    found = list(repeats.in_brief(view, view.models[:_MOST_MODELS]))
    if others := view.models[_MOST_MODELS:]:
        found.append(f"The other {len(others):,} model(s) have their findings on their own pages.")
    return found


class _Site:
    def __init__(self, view: AtlasView, settings: Mapping[str, Any], *, linked: bool, inline: bool) -> None:
        self._view, templates = view, environment(Path(__file__).parent)
        templates.filters |= {"counted": counted, "file_name": file_name, "url": quote}
        templates.globals |= {
            "view": view,
            "settings": settings,
            "linked": linked,
            "inline": inline,
            "answers": answers,
            "repeats": repeats,
            "questions": MAIN,
            "measures": MEASURES,
            "splitting": SPLITTING,
            "meaning_of_clearly": MEANING_OF_CLEARLY,
        }
        self.template = templates.get_template

    def _figures(self) -> Iterator[tuple[str, svg.Figure]]:
        from headwise.atlases.page import charts

        for treebank in self._view.treebanks:
            yield f"depth_{file_name(treebank)}", charts.of_treebank(self._view, treebank)
        for model in self._view.models if not self._view.is_single else ():
            yield f"languages_{file_name(model)}", charts.of_model(self._view, model)
            yield f"factors_{file_name(model)}", charts.factors(self._view, model)

    def render(self) -> tuple[dict[str, list[str]], str]:
        renderer.start()
        with svg.charting():
            return panels_of(svg.start_rendering(self._figures()))

    def index(self, panels: Mapping[str, list[str]]) -> str:
        return self.page("single" if self._view.is_single else "index", "", panels, findings=_findings(self._view))

    def page(self, kind: str, root: str, panels: Mapping[str, list[str]], **values: Any) -> str:
        html = self.template(f"{kind}.html.j2").render(root=root, panels=panels, **values)
        return html.encode(errors="replace").decode()  # a file name that is not UTF-8 has surrogates in it
