"""`headwise clusters`."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from headwise.api.inputs import ModelLike, PairsLike, as_pairs
from headwise.api.result import Result
from headwise.api.run import Run
from headwise.corpora.pairs import Pairs
from headwise.corpora.parses import DEFAULT_PIPELINE, Labels, pipeline_version, read_parses, spacy_parses
from headwise.errors import HeadwiseError
from headwise.models.cache import remembered
from headwise.paths import StrPath
from headwise.studies.similarity.settings import Settings

_MANY_REPEATS = 0.05


def clusters(
    model: ModelLike,
    pairs: PairsLike,
    *,
    reducer: str = "autoencoder",
    dimensions: int = 2,
    projection: str = "pca",
    algorithm: str = "kmeans",
    k: int | None = None,
    remove_length: bool = False,
    parses: StrPath | None = None,
    spacy: str | None = None,
    tokenizer: Any = None,
    device: str | None = None,
    limit: int | None = None,
    seed: int = 0,
    out: StrPath | None = None,
) -> Result:
    """What does each layer's attention group sentence pairs by: meaning, length or grammar?

    Args:
        pairs: a path, or what `load_pairs` returns.
        reducer: `autoencoder`, or `fast` for fixed statistics of each head and PCA.
        dimensions: the numbers in a code. All are clustered; `projection` (`pca` or `tsne`) makes two to draw.
        algorithm: the one for the findings: `kmeans`, `dbscan`, `agglomerative`, `spectral` or `gaussian_mixture`.
            All five run in any case.
        k: the number of clusters; by default each layer's own, by consensus of three indices.
        remove_length: take what length explains out of the codes before clustering.
        parses: a CoNLL-U file, in UTF-8, with the trees of the pairs' sentences.
        spacy: a spaCy pipeline to parse them with, or `none`. By default `en_core_web_sm`, if it is installed and
            the text looks English.

    The other arguments are those of `heads`.
    """
    run = Run("clusters", out, seed)
    settings, seed = Settings(reducer, dimensions, projection, algorithm, k, remove_length), int(seed)
    corpus = as_pairs(pairs, limit)
    settings.require_pairs(len(corpus))
    with run.timing("parses"):
        parser, labels = _parse(run, corpus, parses, spacy)

    with run.timing("pass"):
        source = run.source(model, tokenizer, device, [corpus])
        from headwise.models.store import open_stores
        from headwise.studies.similarity import clusters as study
        from headwise.studies.similarity import reducers, steps

        texts = [(pair.first, pair.second) for pair in corpus.sentences]
        [[store]] = open_stores(
            [source], [(corpus.name, texts)], steps.Statistics() if reducer == "fast" else steps.Steps()
        )
    corpus = corpus.without(store.refused)
    settings.require_pairs(len(corpus))
    run.note(*store.model["notes"])
    run.used("pairs", corpus, store.unknown_words)
    features, pattern = _features(run, corpus, reducers.lengths_of(store), labels)

    tables = {"pairs": features}
    with run.timing("codes"):
        if reducer == "fast":
            codes = reducers.fast_codes(store, dimensions)
        else:
            found = reducers.autoencoder_codes(store, dimensions, seed, source.device)
            codes, tables["reconstruction"] = (
                found["codes"],
                study.reconstruction(found["losses"], reducers.LOSSES, seed),
            )
            run.note(*_idle_codes(tables["reconstruction"]))
    with run.timing("clusters"):
        codes = study.without_length(codes, features["length"].to_numpy()) if remove_length else np.array(codes)
        tables |= study.cluster_tables(codes, features, settings, seed)
    described = asdict(settings) | {"parser": parser, **pattern, "limit": limit}
    return run.finish(store.model, described, tables, arrays={"codes": codes})


def _parse(run: Run, pairs: Pairs, path: StrPath | None, pipeline: str | None) -> tuple[str | None, dict[str, Labels]]:
    """Who parsed, and the labels of each sentence."""
    sentences = sorted({text for pair in pairs.sentences for text in (pair.first, pair.second)})
    if path is not None:
        if pipeline not in (None, "none"):
            raise HeadwiseError("Give --parses or --spacy, not both.")
        trees, labels = read_parses(path, sentences)
        run.used("parses", trees, 0)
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


def _features(run: Run, pairs: Pairs, lengths: np.ndarray, labels: dict[str, Labels]) -> tuple[pd.DataFrame, dict]:
    from headwise.studies.similarity.structure import structure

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
    if (repeated := table.duplicated(["first", "second"]).sum()) > _MANY_REPEATS * len(table):
        run.note(f"{repeated:,} pairs repeat an earlier one, which makes the p-values too small.")
    return table, pattern


def _idle_codes(reconstruction: pd.DataFrame) -> list[str]:
    idle = reconstruction.loc[~(reconstruction["low"] > 0), "layer"].tolist()
    if not idle:
        return []
    where = "" if "all" in idle else f" in layer(s) {', '.join(idle)}"
    return [
        f"The autoencoder's code adds nothing clear to length{where}: the code of another pair as long rebuilds the "
        "attention as well. Check those clusters against --reducer fast."
    ]
