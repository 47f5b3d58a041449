"""Charts laid out anew for a column or a page, so that no text is under 7 pt."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

from headwise.errors import warn
from headwise.paper.captions import Caption
from headwise.report import renderer, svg
from headwise.report.head_maps import HeadMaps

WIDTHS = {"column": 218, "page": 453}
"""In points: 7.7 and 16 cm, as in the ACL's two columns."""
LEAST_POINTS = 7
_PAGE_HEIGHT, _LEAST_HEIGHT = 625, 300
"""In points: what a figure and its caption share, and what the figure keeps beside any caption."""
_CAPTION_LETTER, _CAPTION_LINE = 4.8, 12
_FONT = 11
"""The smallest text, in a chart's own pixels."""
_SCALE = (LEAST_POINTS + 0.05) / _FONT
"""Points for a pixel."""
_LEAST_SHARE = {"column": 0.45, "page": 0.2}
"""A plot may be narrowed to so much of its width."""


@dataclass(frozen=True)
class PaperFigure:
    name: str
    title: str
    """Its whole caption, as plain text."""
    width: str
    drawing: str

    def files(self) -> dict[str, bytes]:
        """The drawing, centred on the full width. Neither conversion starts the renderer's V8."""
        import vl_convert

        (own_width, own_height), points = svg.size_of(self.drawing), WIDTHS[self.width]
        scale = min(_SCALE, points / own_width)
        place = f"translate({(points - scale * own_width) / 2:.2f},0) scale({scale:.5f})"
        sheet = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{points}" height="{scale * own_height:.2f}">'
            f'<rect width="100%" height="100%" fill="white"/><g transform="{place}">{self.drawing}</g></svg>'
        )
        return {"pdf": vl_convert.svg_to_pdf(sheet), "png": vl_convert.svg_to_png(sheet, ppi=300)}


def lay_out(
    content: Mapping[str, svg.Figure], captions: Mapping[str, Caption], prefix: str, width: str, hidden: set[str]
) -> list[PaperFigure]:
    """`content` and `captions` are by the figure's name, and its files begin with `prefix`.

    `hidden`: relations. They are taken out of the finished charts, so that no verdict changes.
    """
    with svg.charting():
        charts = {
            name: [kept for panel in panels for kept in _without(panel, hidden)] for name, panels in content.items()
        }

    def set_one(name: str) -> list[PaperFigure]:
        stem, caption = re.sub(r"[^a-z0-9]+", "-", f"{prefix}-{name}"), captions.get(name, Caption(name))
        kind, sheets = width, _sheets(charts[name], width, caption)
        if not _fit(sheets, kind) and kind == "column":
            kind, sheets = "page", _sheets(charts[name], "page", caption)
        return [
            PaperFigure(f"{stem}-{number}" if sheets[1:] else stem, caption.of_sheet(number, len(sheets)), kind, sheet)
            for number, sheet in enumerate(sheets, 1)
        ]

    with ThreadPoolExecutor(2) as pool:
        figures = [figure for some in pool.map(set_one, filter(charts.get, charts)) for figure in some]
    for figure in figures:
        if not _fit([figure.drawing], figure.width):
            warn(f"{figure.name} is too wide for text of {LEAST_POINTS} pt. Choose fewer relations or runs.")
    return figures


def _fit(drawings: Sequence[str], width: str) -> bool:
    return all(svg.size_of(drawing)[0] * _SCALE <= WIDTHS[width] for drawing in drawings)


def _height_beside(caption: Caption, width: str) -> float:
    lines = math.ceil(len(caption.of_sheet(1, 2)) * _CAPTION_LETTER / WIDTHS[width])
    return max(_LEAST_HEIGHT, _PAGE_HEIGHT - lines * _CAPTION_LINE)


def _sheets(panels: Sequence[Any], width: str, caption: Caption) -> list[str]:
    """The panels in rows, on as many sheets as their height takes."""
    across, down = WIDTHS[width] / _SCALE, _height_beside(caption, width) / _SCALE
    if isinstance(panels[0], HeadMaps):
        return [sheet for panel in panels for sheet in panel.within(across, down, _FONT)]
    drawings = [
        svg.with_own_ids(_narrowed(panel, across, down, _LEAST_SHARE[width]), f"p{at}")
        for at, panel in enumerate(panels)
    ]
    widest, tallest = map(max, zip(*map(svg.size_of, drawings), strict=True))
    columns = max(1, int(across // widest))
    step = columns * max(1, int(down // tallest))
    return [svg.join(drawings[at : at + step], columns) for at in range(0, len(drawings), step)]


def _narrowed(chart: Any, across: float, down: float, least: float) -> str:
    """Text keeps its size, so the plot gives way, and the legend takes more rows."""
    if svg.draws_itself(chart):
        return chart.svg()
    if chart.get("usermeta") == svg.KEEPS_ITS_WIDTH:
        least = 1
    widths, heights, plot = 1.0, 1.0, max(_numbers(chart, "width"), default=300)
    for columns in None, 2, 1, 1, 1:
        drawing = renderer.submit(json.dumps(_resized(chart, widths, heights, columns))).result()
        width, height = svg.size_of(drawing)
        if width <= across and (height <= down or heights < 1):
            break
        widths = max(least, widths - max(0, width - across + 2) / plot)
        heights = max(0.65, min(heights, heights * (down - 80) / (height - 70)))
    return drawing


def _numbers(part: Any, name: str) -> Iterator[float]:
    if isinstance(part, dict) and isinstance(part.get(name), int | float):
        yield part[name]
    for inner in [*part.get("layer", ()), *filter(None, [part.get("spec")])]:
        yield from _numbers(inner, name)


def _resized(part: Any, widths: float, heights: float, columns: int | None, key: str = "") -> Any:
    if isinstance(part, dict) and key != "datasets":
        if key in ("width", "height") and "step" in part:
            return part | {"step": _resized(part["step"], widths, heights, columns, key)}
        part = {name: _resized(value, widths, heights, columns, name) for name, value in part.items()}
        return (
            part | {"columns": min(columns, part["columns"])}
            if columns and key == "legend" and "columns" in part
            else part
        )
    if isinstance(part, list):
        return [_resized(item, widths, heights, columns) for item in part]
    if isinstance(part, int | float) and key.lower().endswith("fontsize"):
        return max(part, _FONT)
    return (
        part * {"width": widths, "height": heights}[key]
        if key in ("width", "height") and isinstance(part, int | float)
        else part
    )


def _without(panel: Any, hidden: set[str]) -> list[Any]:
    """The panel without those relations, or nothing if it showed only them."""
    if isinstance(panel, HeadMaps):
        names = [name for name in panel.names if name not in hidden]
        return [replace(panel, names=names)] if names else []
    if svg.draws_itself(panel):
        return [panel]
    chart = svg.specification(panel)
    title = chart.get("title")
    if isinstance(title := title.get("text") if isinstance(title, dict) else title, str) and title in hidden:
        return []
    named = {name: rows for name, rows in chart["datasets"].items() if any(map(_relation_of, rows))}
    kept = {name: [row for row in rows if _relation_of(row) not in hidden] for name, rows in named.items()}
    if kept == named:
        return [chart]
    before, after = ({_relation_of(row) for rows in sets.values() for row in rows} for sets in (named, kept))
    chart = _pruned(chart, hidden) | {"datasets": chart["datasets"] | kept}
    if isinstance(chart.get("height"), int | float) and _has_a_row_for_each(chart):
        chart["height"] *= len(after) / len(before)
    return [chart] if after else []


def _has_a_row_for_each(chart: dict[str, Any]) -> bool:
    field = chart.get("encoding", {}).get("y", {}).get("field")
    return field in ("relation", "part") or any(map(_has_a_row_for_each, chart.get("layer", ())))


def _relation_of(row: dict[str, Any]) -> str | None:
    return row.get("relation") or row.get("part")


def _pruned(part: Any, hidden: set[str], key: str = "") -> Any:
    """Without them on the axes. A scale with a range keeps them, so that the others keep their colours."""
    if isinstance(part, dict) and key != "datasets" and "range" not in part:
        return {name: _pruned(value, hidden, name) for name, value in part.items()}
    if isinstance(part, list):
        return [_pruned(item, hidden) for item in part if not (key == "domain" and item in hidden)]
    return part
