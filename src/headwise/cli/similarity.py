"""The commands on sentence similarity."""

from functools import partial
from typing import Annotated

from typer import Argument, Option

import headwise
from headwise.cli import options as o
from headwise.cli.terminal import say, summarise

Columns = Annotated[
    str | None,
    Option(
        metavar="FIRST,SECOND,SCORE",
        help="The table's columns, by header or number, if they are ambiguous.",
        rich_help_panel=o.INPUT,
    ),
]


def finetune(
    model: o.Model,
    train: Annotated[str, Option(metavar="FILE", help="Scored pairs to train on.")],
    dev: o.TuningDev = None,
    test: Annotated[str | None, Option(metavar="FILE", help="Pairs to score at the end.")] = None,
    learning_rate: o.LearningRate = 3.1e-5,
    epochs: o.Epochs = 5,
    batch_size: o.BatchSize = 32,
    max_length: o.MaxLength = 128,
    mixed_precision: o.MixedPrecision = True,
    search: o.Search = None,
    out: o.Out = None,
    seed: o.Seed = 0,
    device: o.Device = None,
    revision: o.Revision = None,
    trust_remote_code: o.TrustRemoteCode = False,
    columns: Columns = None,
    limit: o.Limit = None,
    encoding: o.Encoding = None,
    skip_invalid: o.SkipInvalid = False,
) -> None:
    """Train a model to score how similar two sentences are."""
    checkpoint = headwise.Checkpoint(model, device, revision=revision, trust_remote_code=trust_remote_code)
    named = None if columns is None else columns.split(",")
    read = partial(headwise.load_pairs, columns=named, encoding=encoding, skip_invalid=skip_invalid, limit=limit)
    pairs = read(train)
    with o.destination(out, "finetune", model, pairs.name) as folder:
        result = headwise.finetune_similarity(
            checkpoint,
            train=pairs,
            dev=None if dev is None else read(dev),
            test=None if test is None else read(test),
            learning_rate=learning_rate,
            epochs=epochs,
            batch_size=batch_size,
            max_length=max_length,
            mixed_precision=mixed_precision,
            search=search,
            limit=limit,
            seed=seed,
            out=folder,
        )
        summarise(result, folder)
        say("Model: ", folder)


def clusters(
    model: o.Model,
    pairs: Annotated[str, Argument(metavar="PAIRS", help="Sentence pairs: STS-B, SICK, or a CSV, TSV or JSONL.")],
    reducer: Annotated[str, Option(metavar="NAME", help="autoencoder, or fast for no training.")] = "autoencoder",
    dimensions: Annotated[int, Option(metavar="N", help="The numbers in a code.")] = 2,
    projection: Annotated[str, Option(metavar="NAME", help="pca or tsne: how codes are drawn.")] = "pca",
    algorithm: Annotated[
        str, Option(metavar="NAME", help="kmeans, dbscan, agglomerative, spectral or gaussian_mixture.")
    ] = "kmeans",
    k: Annotated[
        int | None, Option("--k", metavar="N", help="Clusters in a layer.", show_default="by consensus")
    ] = None,
    remove_length: Annotated[bool, Option("--remove-length", help="Take length out of the codes first.")] = False,
    parses: Annotated[str | None, Option(metavar="FILE", help="The sentences' trees, in CoNLL-U.")] = None,
    spacy: Annotated[
        str | None,
        Option(metavar="NAME", help="A pipeline to parse with, or none.", show_default="en_core_web_sm, if installed"),
    ] = None,
    out: o.Out = None,
    seed: o.Seed = 0,
    device: o.Device = None,
    dtype: o.Dtype = "float32",
    revision: o.Revision = None,
    trust_remote_code: o.TrustRemoteCode = False,
    columns: Columns = None,
    limit: o.Limit = None,
    encoding: o.Encoding = None,
    skip_invalid: o.SkipInvalid = False,
) -> None:
    """What does each layer's attention group sentence pairs by?"""
    checkpoint = headwise.Checkpoint(model, device, dtype, revision, trust_remote_code)
    named = None if columns is None else columns.split(",")
    corpus = headwise.load_pairs(pairs, columns=named, encoding=encoding, skip_invalid=skip_invalid, limit=limit)
    with o.destination(out, "clusters", model, corpus.name) as folder:
        result = headwise.clusters(
            checkpoint,
            corpus,
            reducer=reducer,
            dimensions=dimensions,
            projection=projection,
            algorithm=algorithm,
            k=k,
            remove_length=remove_length,
            parses=parses,
            spacy=spacy,
            limit=limit,
            seed=seed,
            out=folder,
        )
        summarise(result, folder)
