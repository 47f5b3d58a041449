"""What stands in the way of comparing runs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from headwise.stats.bootstrap import ENOUGH_SENTENCES
from headwise.studies.comparison.runs import differing_settings

_OWN_SAMPLE = {
    "ablate": ("arcs", "the same --seed, --arcs and --relation"),
    "questions": ("cases", "the same --heads and --seed, or one --sheet"),
}


def caveats(runs: Sequence[Mapping[str, Any]], described: pd.DataFrame, differences: pd.DataFrame) -> Iterator[str]:
    study, corpus = runs[0]["study"], described["corpus_number"]
    if corpus.nunique() > 1:
        yield (
            "Not all runs were scored on the same corpus, and raw scores on different corpora are not comparable: "
            "text, size and annotation all differ."
            + " Gains over the baseline take out only part of that."
            * (study == "heads")
        )
    if study in _OWN_SAMPLE and (corpus.groupby(pd.Series(map(_treebank, runs))).nunique() > 1).any():
        chosen, flags = _OWN_SAMPLE[study]
        yield f"Runs that chose different {chosen} from one treebank count as two corpora. To pair them, use {flags}."
    if len({run["model"]["causal"] for run in runs}) > 1:
        yield "Some models are decoders, which see only earlier words. That alone sets their scores apart."
    if study == "ablate" and described["model"].nunique() > 1:
        yield "Losses of different models are on one scale only if the models share their tokenizer."
    differing = differing_settings(runs, same_corpus=False)
    for own in described.groupby("corpus_number").indices.values():
        differing |= differing_settings([runs[at] for at in own], same_corpus=True)
    if differing:
        yield f"The runs differ in {', '.join(differing)}, which may be the cause of any difference."
    if differences["left_out"].any():
        yield "Some runs lack a few sentences that others have. Differences are on those that both runs have."
    if (differences["count"] < ENOUGH_SENTENCES).any():
        yield f"The intervals are not to be trusted where under {ENOUGH_SENTENCES} sentences are paired."


def _treebank(run: Mapping[str, Any]) -> str | None:
    own = run["inputs"].get("treebank")
    return own and " ".join([own["name"], *own["sha256"].values()])
