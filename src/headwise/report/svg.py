"""Charts → SVG. The page shows the very drawings that are saved for a paper. Importing this module is cheap."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from itertools import chain
from typing import Any

from headwise.report import renderer
from headwise.report.labels import drawable_throughout
from headwise.report.theme import CONFIG

Panel = Any
"""An Altair chart of any kind, or something that draws itself with `svg()`."""
Figure = Sequence[Panel]
"""Its panels wrap to the page's width, and stand in rows in the file."""
Rendering = dict[str, list[Future[str]]]

_FILE_WIDTH = 1150
_ID = re.compile(r'(<\w+ id="|(?:fill|clip-path)="url\(#)(\w+)')


@contextmanager
def charting() -> Iterator[None]:
    """For making charts: Altair without two habits that each take longer than drawing.

    It validates every object, and for every channel that is given as text, such as `x="layer:Q"`, it indexes its whole
    schema anew.
    """
    import altair as alt
    from altair.utils.schemapi import debug_mode

    def from_dict(channel: Any, fields: Any, validate: bool = True) -> Any:
        if list(fields) == ["shorthand"]:
            return channel(fields["shorthand"])
        return super(alt.FieldChannelMixin, channel).from_dict(fields, validate)

    alt.FieldChannelMixin.from_dict = classmethod(from_dict)  # type: ignore[attr-defined]
    try:
        with debug_mode(False):
            yield
    finally:
        if "from_dict" in vars(alt.FieldChannelMixin):  # an inner block has taken it away
            del alt.FieldChannelMixin.from_dict  # type: ignore[attr-defined]


def start_rendering(figures: Mapping[str, Figure] | Iterable[tuple[str, Figure]]) -> Rendering:
    """Each panel is rendered while the next is described."""
    named = figures.items() if isinstance(figures, Mapping) else figures
    return {name: list(map(_submit, figure)) for name, figure in named if figure}


def wait_for(rendering: Rendering) -> dict[str, list[str]]:
    try:
        return {
            name: [with_own_ids(panel.result(), f"{name}-{index}") for index, panel in enumerate(panels)]
            for name, panels in rendering.items()
        }
    finally:
        for panel in chain.from_iterable(rendering.values()):
            panel.cancel()


def _submit(chart: Panel) -> Future[str]:
    if not hasattr(type(chart), "svg"):
        return renderer.submit(json.dumps(specification(chart)))
    drawn = Future[str]()
    drawn.set_result(chart.svg())
    return drawn


def specification(chart: Panel) -> dict[str, Any]:
    """The rows go round Altair, which would convert, hash and copy them cell by cell."""
    import altair as alt

    datasets: dict[str, Any] = {}

    def by_name(table: Any) -> dict[str, str]:
        name = f"rows_{len(datasets)}"
        rows = json.loads(table.to_json(orient="records", double_precision=15))
        datasets[name] = drawable_throughout(rows, is_data=True)
        return {"name": name}

    alt.data_transformers.register("headwise", by_name)
    with alt.data_transformers.enable("headwise"):
        described = drawable_throughout(chart.to_dict(validate=False))
    return described | {"config": CONFIG, "datasets": described.get("datasets", {}) | datasets}


def with_own_ids(svg: str, name: str) -> str:
    """Vega counts its IDs through the whole process; counted anew, a redrawn page is the same page."""
    ids: dict[str, str] = {}
    return _ID.sub(lambda match: match[1] + ids.setdefault(match[2], f"{name}-{len(ids)}"), svg)


def join(panels: Sequence[str], columns: int | None = None) -> str:
    """One drawing with the panels in rows, standing on a common line."""
    if len(panels) == 1:
        return panels[0]
    sizes = list(map(size_of, panels))
    cell = max(width for width, _ in sizes)
    columns = min(len(panels), columns or max(2, int(_FILE_WIDTH // cell)))
    parts, bottom = ['<rect width="100%" height="100%" fill="white"/>'], 0.0
    for index, (panel, (_, height)) in enumerate(zip(panels, sizes, strict=True)):
        if index % columns == 0:
            bottom += max(height for _, height in sizes[index : index + columns])
        parts.append(f'<g transform="translate({index % columns * cell},{bottom - height})">{panel}</g>')
    box = f'width="{columns * cell}" height="{bottom}" viewBox="0 0 {columns * cell} {bottom}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {box}>{"".join(parts)}</svg>'


def size_of(svg: str) -> tuple[float, float]:
    width, height = (float(svg.partition(f' {name}="')[2].partition('"')[0]) for name in ("width", "height"))
    return width, height
