"""The page of `headwise finetune similarity`."""

import altair as alt
import pandas as pd

from headwise.report.page import Content
from headwise.report.svg import Panel
from headwise.report.theme import BLUE, GREY
from headwise.report.training import score_text, training_figures, training_findings
from headwise.report.wording import counted, fixed
from headwise.results.record import Record

_POINTS = 2000
_WORST = 20
_TIP_LENGTH = 150


def findings(record: Record) -> list[str]:
    split, predictions = _scored(record)
    scores, gold = record.tables["scores"], predictions["gold"]
    return [
        f"On {counted(len(predictions), split + ' pair')} the fine-tuned model reaches "
        f"{score_text(scores, split, 'spearman')} and {score_text(scores, split, 'pearson')}. "
        "These are its correlations with the gold scores, times 100 as similarity benchmarks give them.",
        f"Its scores are off by {fixed((predictions['predicted'] - gold).abs().mean(), 2)} on average, on a scale from "
        f"{gold.min():g} to {gold.max():g}. "
        f"Always answering the median score would be off by {fixed((gold - gold.median()).abs().mean(), 2)}.",
        *training_findings(record, "spearman"),
    ]


def content(record: Record) -> Content:
    split, predictions = _scored(record)
    worst = predictions.loc[(predictions["predicted"] - predictions["gold"]).abs().nlargest(_WORST).index]
    figures = {"predictions": [_scatter(predictions)], **training_figures(record, "Squared error ÷ variance")}
    return Content(figures, {"split": split, "worst": worst, "points": min(_POINTS, len(predictions))}, {})


def _scored(record: Record) -> tuple[str, pd.DataFrame]:
    split = "test" if "test" in record.run["inputs"] else "dev"
    predictions = record.tables["predictions"]
    return split, predictions[predictions["split"] == split]


def _scatter(predictions: pd.DataFrame) -> Panel:
    points = predictions.sample(min(_POINTS, len(predictions)), random_state=0)
    tips = [
        f"{row.first[:_TIP_LENGTH]} | {row.second[:_TIP_LENGTH]} (gold {row.gold:g}, predicted {row.predicted:.2f})"
        for row in points.itertuples()
    ]
    values = points[["gold", "predicted"]]
    ends = [float(values.min().min()), float(values.max().max())]
    scale = alt.Scale(domain=ends, nice=False, padding=6)
    x, y = alt.X("gold:Q", title="Gold score", scale=scale), alt.Y("predicted:Q", title="Predicted score", scale=scale)
    dots = alt.Chart(values.assign(tip=tips)).mark_circle(size=22, color=BLUE, opacity=0.4)
    diagonal = alt.Chart(pd.DataFrame({"gold": ends, "predicted": ends})).mark_line(
        color=GREY, strokeDash=[4, 3], aria=False
    )
    return alt.layer(dots.encode(x=x, y=y, description="tip:N"), diagonal.encode(x=x, y=y), width=400, height=400)
