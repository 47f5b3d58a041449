"""The page of `headwise finetune similarity`."""

import pandas as pd

from headwise.report.page import Content
from headwise.report.training import score_text, scored_split, training_findings
from headwise.report.wording import counted, fixed
from headwise.results.record import Record

_WORST = 20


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
    from headwise.report.training_charts import training_figures
    from headwise.studies.finetune_similarity.page.charts import MOST_POINTS, scatter

    split, predictions = _scored(record)
    worst = predictions.loc[(predictions["predicted"] - predictions["gold"]).abs().nlargest(_WORST).index]
    figures = {"predictions": [scatter(predictions)], **training_figures(record, "Squared error ÷ variance")}
    counts = {"n_pairs": len(predictions), "points": min(MOST_POINTS, len(predictions))}
    return Content(figures, {"split": split, "worst": worst, **counts}, {})


def _scored(record: Record) -> tuple[str, pd.DataFrame]:
    split = scored_split(record)
    predictions = record.tables["predictions"]
    return split, predictions[predictions["split"] == split]
