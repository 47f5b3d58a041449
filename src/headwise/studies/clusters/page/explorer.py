"""What the page's scripts need: a sample of the pairs, with their place and cluster in every layer."""

from typing import Any

import numpy as np
import pandas as pd

from headwise.report.page import Budget
from headwise.report.theme import category_colours
from headwise.studies.clusters.page.results import ALGORITHMS, CLUSTERS_PER_SHAPE, ClusterResults

MOST_PAIRS = 5000
MOST_POINTS = 120_000
MOST_TEXT_BYTES = 3_000_000
GRID = 1000
_SENTENCE_LENGTH = 400


def explorer_data(results: ClusterResults) -> dict[str, Any]:
    texts = results.pairs[["first", "second"]].map(
        lambda text: text[:_SENTENCE_LENGTH] + "…" if len(text) > _SENTENCE_LENGTH else text
    )
    order = np.random.default_rng(0).permutation(len(texts))[: min(MOST_PAIRS, MOST_POINTS // len(results.layers))]
    sample = np.sort(order[list(map(Budget(MOST_TEXT_BYTES).take, texts.values[order].tolist()))])
    effects = results.effects(results.all_tests).dropna(subset="effect_size")
    columns = ["algorithm", "row", "layer", "effect_size", "log10_p_holm", "clear"]
    return {
        "pairs": [
            [name, *sentences]
            for name, sentences in zip(results.pairs["pair"].iloc[sample], texts.values[sample].tolist(), strict=True)
        ],
        "allPairs": len(results.pairs),
        "features": {name: _numbers(results.pairs[name].iloc[sample]) for name in results.features},
        "layers": [_layer(points.iloc[sample]) for _, points in results.codes.groupby("layer")],
        "layerNumbers": results.layers,
        "grid": GRID,
        "algorithms": ALGORITHMS,
        "rows": results.rows,
        "effects": effects[columns].values.tolist(),
        "colours": category_colours(int(results.codes[list(ALGORITHMS)].to_numpy().max())),
        "perShape": CLUSTERS_PER_SHAPE,
    }


def _numbers(values: pd.Series) -> list[float | None]:
    return [None if np.isnan(value) else value for value in values.astype(float)]


def _layer(points: pd.DataFrame) -> dict[str, Any]:
    """Both axes have one scale, so that distances are those that were clustered. A label is one letter, from `a`."""
    place = points[["x", "y"]].to_numpy()
    centre, span = (place.max(0) + place.min(0)) / 2, np.ptp(place, axis=0).max() or 1
    x, y = (((place - centre) / span + 0.5) * GRID).round().astype(int).T.tolist()
    return {"x": x, "y": y, **{name: "".join(chr(ord("a") + label) for label in points[name]) for name in ALGORITHMS}}
