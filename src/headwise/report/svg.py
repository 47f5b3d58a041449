"""Charts → SVG. The page shows the very drawings that are saved for a paper. Importing this module is cheap."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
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

PHONE_WIDTH = 348
"""What a card holds on a screen of 390 pixels."""
KEEPS_ITS_WIDTH = {"keeps_its_width": True}
"""The `usermeta` of a chart that a paper must not narrow, because its cells are only as wide as their text."""
_NARROW = "-narrow"
_FILE_WIDTH = 1150
_LEAST_PIXELS = 10
_FONT_SIZE = re.compile(r'<[^<>]* font-size="([\d.]+)')
_ID = re.compile(r'(<\w+ id="|(?:fill|clip-path)="url\(#)(\w+)')


@dataclass(frozen=True)
class TwoWidths(Sequence[Panel]):
    """A figure that a phone shows in another layout. Its file, its print and its place in a paper are the wide one."""

    wide: Figure
    narrow: Figure
    """Panels of `PHONE_WIDTH` at most, with their labels."""

    def __getitem__(self, at: Any) -> Any:
        return self.wide[at]

    def __len__(self) -> int:
        return len(self.wide)


@contextmanager
def charting() -> Iterator[None]:
    """For making charts: Altair without three habits that each take longer than drawing.

    It validates every object. For every channel that is given as text, such as `x="layer:Q"`, it indexes its whole
    schema anew. And it copies each layer twice, to merge interactive parameters, which no chart here has.
    """
    import altair as alt
    from altair.utils.schemapi import debug_mode
    from altair.vegalite.v6 import api

    def from_dict(channel: Any, fields: Any, validate: bool = True) -> Any:
        if list(fields) == ["shorthand"]:
            return channel(fields["shorthand"])
        return super(alt.FieldChannelMixin, channel).from_dict(fields, validate)

    alt.FieldChannelMixin.from_dict = classmethod(from_dict)  # type: ignore[attr-defined]
    try:
        with (
            debug_mode(False),
            _replaced(alt.SchemaBase, "validate_property", classmethod(lambda *_, **__: None)),
            _replaced(api, "_remove_duplicate_params", lambda layers: layers),
            _replaced(api, "_combine_subchart_params", lambda params, layers: (params, layers)),
        ):
            yield
    finally:
        if "from_dict" in vars(alt.FieldChannelMixin):  # an inner block has taken it away
            del alt.FieldChannelMixin.from_dict  # type: ignore[attr-defined]


@contextmanager
def _replaced(owner: Any, name: str, quicker: Any) -> Iterator[None]:
    """A release of Altair that lacks the name is left as it is."""
    original = vars(owner).get(name)
    if original:
        setattr(owner, name, quicker)
    try:
        yield
    finally:
        if original:
            setattr(owner, name, original)


def start_rendering(figures: Mapping[str, Figure] | Iterable[tuple[str, Figure]]) -> Rendering:
    """Each panel is rendered while the next is described."""
    named = figures.items() if isinstance(figures, Mapping) else figures
    rendering: Rendering = {}
    for name, figure in named:
        if figure:
            rendering[name] = list(map(_submit, figure))
            if isinstance(figure, TwoWidths):
                rendering[name + _NARROW] = list(map(_submit, figure.narrow))
    return rendering


def by_width(drawn: Mapping[str, list[str]]) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """The panels of all figures, and those that some have for a phone."""
    wide = {name: panels for name, panels in drawn.items() if not name.endswith(_NARROW)}
    return wide, {name: drawn[name + _NARROW] for name in wide if name + _NARROW in drawn}


def wait_for(rendering: Rendering) -> dict[str, list[str]]:
    try:
        return {
            name: [with_own_ids(panel.result(), f"{name}-{index}") for index, panel in enumerate(panels)]
            for name, panels in rendering.items()
        }
    finally:
        for panel in chain.from_iterable(rendering.values()):
            panel.cancel()


def draws_itself(panel: Panel) -> bool:
    return hasattr(type(panel), "svg")


def _submit(chart: Panel) -> Future[str]:
    if not draws_itself(chart):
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


def with_least_width(panel: str) -> str:
    """A page shrinks a drawing only until its smallest text has 10 pixels. Past that, the drawing scrolls."""
    sizes = [float(size) for size in _FONT_SIZE.findall(panel)]
    if not sizes:
        return panel
    least = size_of(panel)[0] * _LEAST_PIXELS / min(sizes)
    return panel.replace("<svg ", f'<svg style="--least:{least:.1f}px" ', 1)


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
