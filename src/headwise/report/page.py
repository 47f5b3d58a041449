"""A study's template, findings and figures → one page that needs nothing else."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import jinja2

from headwise.report import svg, wording
from headwise.report.theme import RAMP
from headwise.results.record import Record


@dataclass(frozen=True)
class Content:
    """What a study puts on its page."""

    figures: Mapping[str, svg.Figure]
    values: Mapping[str, Any]
    """For the template."""
    data: Mapping[str, Any]
    """For the page's scripts."""


@dataclass(frozen=True)
class Drawings:
    html: str
    figures: Mapping[str, str]

    @property
    def files(self) -> dict[str, str]:
        return {"report.html": self.html, **{f"figures/{name}.svg": text for name, text in self.figures.items()}}


def compose(record: Record, findings: list[str], content: Content) -> Drawings:
    panels = {
        name: [svg.render(chart, f"{name}-{index}") for index, chart in enumerate(figure)]
        for name, figure in content.figures.items()
        if figure
    }
    html = (
        _environment()
        .get_template(f"templates/{record.study}.html.j2")
        .render(
            run=record.run,
            tables=record.tables,
            findings=findings,
            panels=panels,
            ramp=RAMP,
            data={"ramp": RAMP, **content.data},
            **content.values,
        )
    )
    # A file name that is not UTF-8 arrives with surrogates in it.
    return Drawings(html.encode(errors="replace").decode(), {name: svg.join(parts) for name, parts in panels.items()})


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("headwise.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters |= {
        "thousands": "{:,}".format,
        "fixed": wording.fixed,
        "signed": wording.signed,
        "short_name": wording.short_name,
        "plain": lambda value: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False),
    }
    return environment
