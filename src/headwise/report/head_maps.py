"""Small maps of accuracy by layer and head, side by side. Written as SVG here: Vega takes 0.1 ms for each cell."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd

from headwise.report.labels import drawable
from headwise.report.theme import CONFIG, GREY, INK, RAMP

_SIDE, _COLUMNS = 132, 6
_LEFT, _TOP, _ACROSS, _DOWN = 38, 76, 152, 175
"""The first map's corner, and the steps to the next."""
_LONGEST_TITLE = 20


@dataclass(frozen=True)
class HeadMaps:
    """From rows of `layer`, `head` and `accuracy` in percent: a map for each of `names` in the column `by`."""

    cells: pd.DataFrame
    by: str
    names: Sequence[str]

    def svg(self) -> str:
        return _draw(self.cells, self.by, self.names, _COLUMNS, 9)

    def within(self, width: float, height: float, font: int) -> list[str]:
        """As many drawings as it takes, none larger than that, and with no smaller text."""
        columns = max(1, int(width - _LEFT - _SIDE - 8) // _ACROSS + 1)
        step = columns * max(1, int(height - _TOP - _SIDE - 34) // _DOWN + 1)
        starts = range(0, len(self.names), step)
        return [_draw(self.cells, self.by, self.names[at : at + step], columns, font) for at in starts]


def _draw(cells: pd.DataFrame, by: str, names: Sequence[str], columns: int, font: int) -> str:
    layers, row_of = np.unique(cells["layer"], return_inverse=True)
    heads, column_of = np.unique(cells["head"], return_inverse=True)
    accuracies, rows_by_name = cells["accuracy"].to_numpy(float), cells.groupby(by).indices
    parts = [_legend()]
    for place, name in enumerate(names):
        rows = rows_by_name.get(name, [])
        title = drawable(name).strip()
        title = title if len(title) <= _LONGEST_TITLE else title[: _LONGEST_TITLE - 1] + "…"
        parts += [
            f'<g transform="translate({_LEFT + place % columns * _ACROSS},{_TOP + place // columns * _DOWN})">',
            f'<text x="{_SIDE / 2}" y="-13" font-weight="bold">{escape(title)}</text>',
            f'<g transform="scale({_SIDE / len(heads):.5f},{_SIDE / len(layers):.5f})" shape-rendering="crispEdges">',
            *_cells(column_of[rows], row_of[rows], accuracies[rows]),
            "</g>",
            _layer_axis(layers, font) if place % columns == 0 else "",
            _head_axis(heads, font) if place >= (len(names) - 1) // columns * columns else "",
            "</g>",
        ]
    width = _LEFT + (min(len(names), columns) - 1) * _ACROSS + _SIDE + 8
    height = _TOP + (len(names) - 1) // columns * _DOWN + _SIDE + 34
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'font-family="{CONFIG["font"]}" font-size="12" fill="{INK}" text-anchor="middle">'
        f'<rect width="{width}" height="{height}" fill="white"/>{"".join(parts)}</svg>'
    )


def _cells(columns: np.ndarray, rows: np.ndarray, accuracies: np.ndarray) -> Iterator[str]:
    """One path for all the cells of a colour."""
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in RAMP])
    known = ~np.isnan(accuracies)
    channels = [np.interp(accuracies[known], np.linspace(0, 100, len(RAMP)), values).round() for values in stops.T]
    colours = np.dot([1 << 16, 1 << 8, 1], channels).astype(int)
    squares: dict[int, list[str]] = {}
    for colour, x, y in zip(colours.tolist(), columns[known].tolist(), rows[known].tolist(), strict=True):
        squares.setdefault(colour, []).append(f"M{x} {y}h1v1h-1z")
    return (f'<path fill="#{colour:06x}" d="{"".join(path)}"/>' for colour, path in squares.items())


def _ticks(numbers: np.ndarray, font: int) -> Iterator[tuple[float, int]]:
    """As many as fit, each at the middle of its cell."""
    for index in range(0, len(numbers), -(-len(numbers) // (12 if font < 10 else 6))):
        yield (index + 0.5) * _SIDE / len(numbers), numbers[index]


def _layer_axis(layers: np.ndarray, font: int) -> str:
    labels = "".join(f'<text x="-2" y="{y + 3:.1f}">{layer}</text>' for y, layer in _ticks(layers, font))
    title = f'<text transform="translate(-18,{_SIDE / 2}) rotate(-90)" fill="{GREY}">Layer</text>'
    return f'<g font-size="{font}" text-anchor="end">{labels}</g>{title}'


def _head_axis(heads: np.ndarray, font: int) -> str:
    labels = "".join(f'<text x="{x:.1f}" y="{_SIDE + 10}">{head}</text>' for x, head in _ticks(heads, font))
    return f'<g font-size="{font}">{labels}</g><text x="{_SIDE / 2}" y="{_SIDE + 25}" fill="{GREY}">Head</text>'


def _legend() -> str:
    stops = "".join(
        f'<stop offset="{n / (len(RAMP) - 1):.2f}" stop-color="{colour}"/>' for n, colour in enumerate(RAMP)
    )
    return (
        f'<defs><linearGradient id="ramp">{stops}</linearGradient></defs><g transform="translate({_LEFT},8)">'
        f'<text y="9" font-size="11" text-anchor="start" fill="{GREY}">Accuracy (%)</text>'
        '<rect y="16" width="130" height="8" fill="url(#ramp)"/><text y="35" text-anchor="start">0</text>'
        '<text x="65" y="35">50</text><text x="130" y="35" text-anchor="end">100</text></g>'
    )
