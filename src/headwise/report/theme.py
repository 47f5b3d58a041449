"""The look of every chart. The colours are Okabe and Ito's, which colour-blind readers can tell apart."""

import colorsys

BLUE, ORANGE, GREEN, RED, PURPLE, SKY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9"
INK, GREY, PALE = "#1c2630", "#6b7785", "#d5dae0"

SIGNALS = {"attention": (ORANGE, "diamond"), "norm": (BLUE, "circle")}

SERIES = [
    (BLUE, "circle"),
    (ORANGE, "diamond"),
    (GREEN, "square"),
    (PURPLE, "triangle-up"),
    (SKY, "cross"),
    (RED, "triangle-down"),
    (INK, "triangle-left"),
]
_CATEGORIES = [BLUE, ORANGE, GREEN, PURPLE, SKY, RED, INK, "#c9bd1f", "#882255", "#332288", "#7f5a2a", "#88ccaa"]
RAMP = ["#f7f9f4", "#c7e9b4", "#5fbfbf", "#1d80b8", "#253494", "#0b1442"]
"""From 0 to 100%. It darkens steadily, so it also reads in black and white."""

CONFIG = {
    "font": "Liberation Sans, Arial, Helvetica, sans-serif",
    "background": "white",
    "padding": 8,
    "view": {"stroke": None},
    "title": {
        "color": INK,
        "fontSize": 13,
        "anchor": "start",
        "subtitleColor": GREY,
        "subtitleFontSize": 11,
        "frame": "group",
    },
    "axis": {
        "labelColor": INK,
        "labelFontSize": 12,
        "titleColor": GREY,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "gridColor": "#edf0f3",
        "domainColor": PALE,
        "tickColor": PALE,
        "labelLimit": 170,
    },
    "axisQuantitative": {"labelLimit": 0},  # a limit costs time, and no number reaches it
    "legend": {
        "orient": "top",
        "labelColor": INK,
        "labelFontSize": 12,
        "labelLimit": 240,
        "titleColor": GREY,
        "titleFontWeight": "normal",
        "gradientThickness": 8,
        "gradientLength": 130,
        "symbolOpacity": 1,
        "offset": 8,
    },
    "header": {"labelColor": INK, "labelFontSize": 12, "labelFontWeight": "bold"},
    "text": {"color": INK, "fontSize": 11},
}


def category_colours(n: int) -> list[str]:
    """All different. Past eight, no colours are safe for every reader, so a chart needs a second cue, such as shape."""
    golden_turn = 0.381966
    further = (colorsys.hls_to_rgb(at * golden_turn % 1, 0.35 + 0.12 * (at % 3), 0.65) for at in range(n))
    return [*_CATEGORIES, *("#" + bytes(round(255 * part) for part in rgb).hex() for rgb in further)][:n]
