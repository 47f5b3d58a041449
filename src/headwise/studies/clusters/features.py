"""What the clusters are tested on: each pair's similarity, length and structure."""

import numpy as np
import pandas as pd

from headwise.corpora.similarity.pairs import Pairs
from headwise.corpora.treebanks.dependency_labels import (
    DEFAULT_PIPELINE,
    Labels,
    pipeline_version,
    read_parses,
    spacy_parses,
)
from headwise.errors import HeadwiseError
from headwise.models.runtime.cache import remembered
from headwise.models.tokenization.reading import Tally
from headwise.paths import StrPath
from headwise.runs.run import Run
from headwise.studies.clusters.structure import structure


def parse_pairs(
    run: Run, pairs: Pairs, path: StrPath | None, pipeline: str | None
) -> tuple[str | None, dict[str, Labels]]:
    """Who parsed, and the labels of each sentence."""
    sentences = sorted({text for pair in pairs.sentences for text in (pair.first, pair.second)})
    if path is not None:
        if pipeline not in (None, "none"):
            raise HeadwiseError("Give --parses or --spacy, not both.")
        trees, labels = read_parses(path, sentences)
        run.used("parses", trees, Tally(0, 0))
        return trees.name, labels
    name = pipeline or DEFAULT_PIPELINE
    version = pipeline_version(name)
    if pipeline == "none" or not (pipeline or version):
        return None, {}

    def parse() -> tuple[dict[str, np.ndarray], dict[str, Labels]]:
        return {}, spacy_parses(name, sentences, check_language=pipeline is None)

    # A pipeline in a folder has no version to key the cache by.
    _, labels = remembered(f"parses of {pairs.name}", (version, pipeline, sentences), parse) if version else parse()
    if not labels:
        run.note(f"{pairs.name} does not look English, so it was not parsed. Name a pipeline with --spacy.")
    return (version or name) if labels else None, labels


def pair_features(run: Run, pairs: Pairs, lengths: np.ndarray, labels: dict[str, Labels]) -> tuple[pd.DataFrame, dict]:
    rows = [(pair.id, pair.first, pair.second, pair.score) for pair in pairs.sentences]
    table = pd.DataFrame(rows, columns=["pair", "first", "second", "similarity"]).astype({"similarity": float})
    table, pattern = table.assign(length=lengths, structure=np.nan), {}
    if any(pair.first in labels for pair in pairs.sentences):
        found = structure(pairs.sentences, labels)
        table["structure"], pattern = found.values, {"pattern": " ".join(found.pattern), "pattern_count": found.count}
        if found.count == 1:
            run.note(
                "No two sentences share their dependency labels, so structure is likeness to the most typical one."
            )
    for feature, lack in ("similarity", "no score"), ("structure", "no parse"):
        if 0 < (missing := table[feature].isna().sum()) < len(table):
            run.note(f"{missing:,} of {len(table):,} pairs have {lack}, and take no part in the tests of {feature}.")
    return table, pattern
