"""The depths of Tenney et al.'s (2019) eight tasks in BERT-base and BERT-large, published and ours, as a figure.

python -m benchmarks.pipeline BASE LARGE pipeline.svg

BASE and LARGE are results of `headwise layers --tasks examples/pipeline.toml`. It prints the figure's numbers too.
"""

import argparse
from pathlib import Path

import altair as alt
import pandas as pd
import vl_convert

import headwise
from headwise.report.theme import BLUE, INK

TASKS = ["pos", "constituents", "dependencies", "entities", "roles", "coreference", "proto-roles", "relations"]
PUBLISHED = {
    "BERT-large": [3.39, 3.79, 5.69, 4.64, 6.54, 9.47, 9.93, 9.40],
    "BERT-base": [1.76, 2.38, 2.52, 2.42, 2.59, 3.62, 4.29, 4.16],
}
"""Expected layers. Those of BERT-base are computed from the authors' F1 by layer."""


def relative_depths(model, folder):
    """The expected layers, in percent of the model's layers."""
    result = headwise.load_result(folder)
    summary = result.tables["layer_summary"].set_index("task").loc[TASKS]
    layers = summary[["expected_layer", "expected_low", "expected_high"]].set_axis(["ours", "low", "high"], axis=1)
    depths = 100 * layers.assign(published=PUBLISHED[model]) / result.run["model"]["layers"]
    return depths.reset_index().assign(model=model)


def figure(depths):
    rows = alt.Chart().encode(y=alt.Y("task:N", sort=TASKS, title=None))
    title, sources = "Expected layer, as a share of the model's layers (%)", ["published", "ours"]
    intervals = rows.mark_rule(color=BLUE, opacity=0.4, strokeWidth=4).encode(alt.X("low:Q", title=title), x2="high:Q")
    points = (
        rows.transform_fold(sources, as_=["source", "depth"])
        .mark_point(filled=True, size=70, opacity=1)
        .encode(
            x=alt.X("depth:Q", title=title),
            color=alt.Color("source:N", scale=alt.Scale(domain=sources, range=[INK, BLUE]), title=None),
            shape=alt.Shape("source:N", scale=alt.Scale(domain=sources, range=["diamond", "circle"]), title=None),
        )
    )
    panel = alt.layer(intervals, points, data=depths).properties(width=320, height=190)
    header = alt.Header(labelFontSize=13, labelFontWeight="bold")
    return panel.facet(column=alt.Column("model:N", sort=list(PUBLISHED), title=None, header=header))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "base", "large", "out":
        parser.add_argument(name, type=Path)
    given = parser.parse_args()
    depths = pd.concat([relative_depths("BERT-large", given.large), relative_depths("BERT-base", given.base)])
    print(depths.round(1).to_string(index=False))
    for source in "published", "ours":
        by_model = depths.pivot(index="task", columns="model", values=source)
        print(f"The correlation between base and large, {source}: {by_model.corr().iloc[0, 1]:.2f}")
    given.out.write_text(vl_convert.vegalite_to_svg(figure(depths).to_json()), encoding="utf-8")
