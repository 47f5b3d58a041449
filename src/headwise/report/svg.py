"""Charts → SVG. The page shows the very drawings that are saved for a paper."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import altair as alt
import vl_convert
from altair.utils.schemapi import debug_mode

from headwise.report.theme import CONFIG

Panel = Any
"""An Altair chart of any kind."""
Figure = Sequence[Panel]
"""Its panels wrap to the page's width, and stand in rows in the file."""

_FILE_WIDTH = 1150
_ID = re.compile(r'(<\w+ id="|(?:fill|clip-path)="url\(#)(\w+)')
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@contextmanager
def charting() -> Iterator[None]:
    """Altair without its row limit and its validation of every object, which takes longer than drawing."""
    with debug_mode(False), alt.data_transformers.enable("default", max_rows=None):
        yield


def render(chart: Any, name: str) -> str:
    """`name` keeps the drawing's IDs apart from those of others on the page."""
    svg = vl_convert.vegalite_to_svg(chart.to_dict(validate=False) | {"config": CONFIG}, allowed_base_urls=[])
    # Vega counts its IDs through the whole process; counted anew, a redrawn page is the same page.
    ids: dict[str, str] = {}
    svg = _ID.sub(lambda found: found[1] + ids.setdefault(found[2], f"{name}-{len(ids)}"), svg)
    return _NOT_XML.sub("\ufffd", svg)


def join(panels: Sequence[str]) -> str:
    """One drawing with the panels in rows, standing on a common line."""
    if len(panels) == 1:
        return panels[0]
    sizes = [(_number("width", panel), _number("height", panel)) for panel in panels]
    cell = max(width for width, _ in sizes)
    columns = min(len(panels), max(2, int(_FILE_WIDTH // cell)))
    parts, bottom = ['<rect width="100%" height="100%" fill="white"/>'], 0.0
    for index, (panel, (_, height)) in enumerate(zip(panels, sizes, strict=True)):
        if index % columns == 0:
            bottom += max(height for _, height in sizes[index : index + columns])
        parts.append(f'<g transform="translate({index % columns * cell},{bottom - height})">{panel}</g>')
    box = f'width="{columns * cell}" height="{bottom}" viewBox="0 0 {columns * cell} {bottom}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {box}>{"".join(parts)}</svg>'


def _number(attribute: str, svg: str) -> float:
    return float(svg.partition(f' {attribute}="')[2].partition('"')[0])
