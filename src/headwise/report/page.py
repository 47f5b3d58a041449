"""A study's template, findings and figures → one page that needs nothing else.

A study hands over its `page` package: `findings(record)`, `content(record)`, and `page.html.j2` with its scripts.
`content` imports the modules of the charts itself, so that the findings are printed without waiting for Altair.
"""

import base64
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from html import escape
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import jinja2
import numpy as np
from jinja2.utils import htmlsafe_json_dumps

from headwise.report import renderer, svg, wording
from headwise.report.findings import Finding, Findings
from headwise.report.table_titles import table_titles
from headwise.report.theme import RAMP
from headwise.results.record import EVIDENCE_FILE, Record
from headwise.stats import MEANING_OF_CLEARLY

T = TypeVar("T")
_GAP = '<p class="note">This chart is missing: {}. <code>headwise report</code> draws it again.</p>'


@dataclass(frozen=True)
class Content:
    """What a study puts on its page."""

    figures: Mapping[str, svg.Figure] | Iterable[tuple[str, svg.Figure]]
    """If they are generated as (name, figure), each is rendered while the next is made."""
    values: Mapping[str, Any]
    """For the template."""
    data: Mapping[str, Any]
    """For the page's scripts."""
    template: Path | None = None
    """One that extends the page's own."""


@dataclass(frozen=True)
class Drawings:
    html: str
    figures: Mapping[str, str]
    failure: str = ""
    """Why the renderer died. Then there are no figures, and the page has a gap for each."""

    @property
    def files(self) -> dict[str, str]:
        return {"report.html": self.html, **{f"figures/{name}.svg": text for name, text in self.figures.items()}}


class Budget:
    """The bytes that are left for a page's data."""

    def __init__(self, n_bytes: float) -> None:
        self.left = n_bytes

    def take(self, value: object) -> bool:
        """Whether it still fits, with all that HTML would read escaped. If so, its bytes are spent."""
        size = len(htmlsafe_json_dumps(value, separators=(",", ":")))
        self.left -= size if (fits := size <= self.left) else 0
        return fits

    def fill(self, values: Iterable[T]) -> list[T]:
        return [value for value in values if self.take(value)]


def packed(array: np.ndarray) -> list[Any]:
    """[bytes in each number, the numbers little-endian in base 64], for the scripts' `unpack`."""
    return [array.itemsize, base64.b64encode(array.astype(array.dtype.newbyteorder("<")).tobytes()).decode()]


def findings(record: Record, page: ModuleType) -> Findings:
    found = list(page.findings(record))
    if skipped := len(record.tables["skipped"]):
        corpus = next(corpus for corpus in record.run["inputs"].values() if corpus["skipped"])
        unit = "pair" if wording.is_rule_generated(corpus["name"]) else corpus["unit"]
        verb = "was" if skipped == 1 else "were"
        text = f"{wording.counted(skipped, unit)} {verb} left out as unusable. The reasons are in tables/skipped.csv."
        found.append(Finding(text, "run"))
    return Findings(found, record.run.get("outdated", ()))


def draw(record: Record, page: ModuleType) -> Drawings:
    renderer.start()
    with svg.charting():
        content: Content = page.content(record)
        rendering = svg.start_rendering(content.figures)
    template = content.template or Path(page.__path__[0], "page.html.j2")
    compiled = _kept_environment(*page.__path__, template.parent).get_template(template.name)
    found = findings(record, page)
    drawn, failure = panels_of(rendering)
    panels, narrow_panels = svg.by_width(drawn)
    figures = {} if failure else {name: svg.join(parts) for name, parts in panels.items()}
    files = ["run.json", *(f"tables/{name}.csv" for name in record.tables), *(f"figures/{x}.svg" for x in figures)]
    html = compiled.render(
        run=record.run,
        tables=record.tables,
        findings=found,
        meaning_of_clearly=MEANING_OF_CLEARLY,
        panels=panels,
        narrow_panels=narrow_panels,
        ramp=RAMP,
        table_titles=table_titles(record, Path(page.__path__[0])),
        is_in_atlas=EVIDENCE_FILE in record.files,
        data={"ramp": RAMP, "filesBeside": files, **content.data},
        **content.values,
    )
    # A file name that is not UTF-8 arrives with surrogates in it.
    return Drawings(html.encode(errors="replace").decode(), figures, failure)


def panels_of(rendering: svg.Rendering) -> tuple[dict[str, list[str]], str]:
    """Or, if the renderer died, a notice in the place of each figure, and the cause."""
    try:
        return svg.wait_for(rendering), ""
    except renderer.RendererDied as error:
        return {name: [_GAP.format(escape(str(error)))] for name in rendering}, str(error)


@cache
def _kept_environment(*folders: Path | str) -> jinja2.Environment:
    """So that a sweep compiles each template once."""
    return environment(*folders)


def environment(*folders: Path | str) -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, Path(__file__).parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    made.globals |= {"shown_of": wording.shown_of, "counted": wording.counted}
    made.filters |= {
        "legible": svg.with_least_width,
        "thousands": "{:,}".format,
        "fixed": wording.fixed,
        "signed": wording.signed,
        "listing": wording.listing,
        "how_read": wording.how_read,
        "short_name": wording.short_name,
        "plain": lambda value: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False),
    }
    return made
