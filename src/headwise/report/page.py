"""A study's template, findings and figures → one page that needs nothing else."""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import jinja2
import numpy as np
from jinja2.utils import htmlsafe_json_dumps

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


def embedded_size(value: object) -> int:
    """The bytes that a value takes in a page's data, with all that HTML would read escaped."""
    return len(htmlsafe_json_dumps(value, separators=(",", ":")))


def packed(array: np.ndarray) -> list[Any]:
    """[bytes in each number, the numbers little-endian in base 64], for the scripts' `unpack`."""
    return [array.itemsize, base64.b64encode(array.astype(array.dtype.newbyteorder("<")).tobytes()).decode()]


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
        "listing": wording.listing,
        "short_name": wording.short_name,
        "plain": lambda value: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False),
    }
    return environment
