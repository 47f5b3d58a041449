"""Each run's map of heads, side by side."""

from collections.abc import Sequence

import altair as alt
import pandas as pd

from headwise.report import marks
from headwise.report.long_names import shortened
from headwise.report.svg import Figure, Panel, TwoWidths
from headwise.report.theme import BLUE, INK, RED
from headwise.report.wording import percent, shown_of
from headwise.runs.comparison_view import MOST_PANELS, ComparedRuns
from headwise.stats.head_overlap import strongest_heads

_SIZE, _PHONE_SIZE = 220, 125


def left_out(compared: ComparedRuns) -> dict[str, str]:
    if "head_estimates" not in compared.tables:
        return {}
    further = compared.tables["head_estimates"]["run"].nunique() - 2
    return {"further_head_maps": shown_of(MOST_PANELS, further, "further runs", "head_estimates")}


def figures(compared: ComparedRuns) -> dict[str, Figure]:
    """The first two runs of the table are of one model. A comparison of an earlier release lacks it."""
    if "head_estimates" not in compared.tables:
        return {}
    table = compared.tables["head_estimates"]
    names = list(table["run"].unique()[: 2 + MOST_PANELS])
    cells = table[table["run"].isin(names)].assign(estimate=lambda rows: 100 * rows["estimate"])
    reach = float(max(0.1, cells["estimate"].abs().max()))
    scale = alt.Scale(domain=[-reach, 0, reach], range=[RED, "#f4f4f1", BLUE], interpolate="rgb")
    colour = alt.Color("estimate:Q", scale=scale, legend=alt.Legend(title="Estimated effect (%)", format=".2~r"))

    def maps(runs: Sequence[str], size: int) -> list[Panel]:
        titles = shortened(names, size + 20)
        return [_map(cells[cells["run"] == run], titles[run], colour, size) for run in runs]

    first_two = TwoWidths(maps(names[:2], _SIZE), [alt.hconcat(*maps(names[:2], _PHONE_SIZE), spacing=6)])
    return {"head_maps": first_two, "further_head_maps": maps(names[2:], _SIZE)}


def _map(cells: pd.DataFrame, title: str, colour: alt.Color, size: int) -> Panel:
    cells = cells[["layer", "head", "estimate"]]
    strongest = cells.iloc[sorted(strongest_heads(cells["estimate"].to_numpy()))]
    tips = [f"Head {row.layer}-{row.head}: {percent(row.estimate)}" for row in strongest.itertuples()]
    side = size / max(cells["layer"].nunique(), cells["head"].nunique())
    dots = alt.Chart(strongest.assign(tip=tips)).mark_point(
        fill="white", stroke=INK, strokeWidth=1.2, opacity=1, size=min(50, max(12, side**2 / 6))
    )
    return alt.layer(
        marks.head_grid(cells, size, colour, tips=False),
        dots.encode(x="head:O", y="layer:O", description="tip:N"),
        title=alt.Title(title, fontSize=12, anchor="middle"),
    )
