"""The commands on sentence similarity."""

from typing import Annotated

from typer import Argument, Option

import headwise
from headwise.cli import options as o
from headwise.cli.shared import Shared, with_shared
from headwise.cli.terminal import say

Columns = Annotated[
    str | None,
    Option(
        metavar="FIRST,SECOND,SCORE",
        help="The table's columns, by header or number, if they are ambiguous.",
        rich_help_panel=o.INPUT,
    ),
]


@with_shared(without=("dtype",))
def finetune(
    shared: Shared,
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
    columns: Columns = None,
) -> None:
    """Train a model to score how similar two sentences are."""
    named = None if columns is None else columns.split(",")
    pairs = shared.read(headwise.load_pairs, train, columns=named)
    folder = shared.run(
        headwise.finetune_similarity,
        model,
        pairs.name,
        train=pairs,
        dev=shared.read(headwise.load_pairs, dev, columns=named),
        test=shared.read(headwise.load_pairs, test, columns=named),
        learning_rate=learning_rate,
        epochs=epochs,
        batch_size=batch_size,
        max_length=max_length,
        mixed_precision=mixed_precision,
        search=search,
    )
    say("Model: ", folder)


@with_shared()
def clusters(
    shared: Shared,
    model: o.Model,
    pairs: Annotated[
        str, Argument(metavar="PAIRS", help="Sentence pairs: a CSV, TSV or JSONL, or a name such as stsb:en/test.")
    ],
    reducer: Annotated[str, Option(metavar="NAME", help="autoencoder, or fast for no training.")] = "autoencoder",
    dimensions: Annotated[int, Option(metavar="N", help="The numbers that a layer's attention is reduced to.")] = 2,
    projection: Annotated[str, Option(metavar="NAME", help="pca or tsne: how more than two are drawn.")] = "pca",
    algorithm: Annotated[
        str, Option(metavar="NAME", help="kmeans, dbscan, agglomerative, spectral or gaussian_mixture.")
    ] = "kmeans",
    k: Annotated[
        int | None, Option("--k", metavar="N", help="Clusters in a layer.", show_default="by consensus")
    ] = None,
    remove_length: Annotated[bool, Option("--remove-length", help="Take length out before clustering.")] = False,
    parses: Annotated[str | None, Option(metavar="FILE", help="The sentences' trees, in CoNLL-U.")] = None,
    spacy: Annotated[
        str | None,
        Option(metavar="NAME", help="A pipeline to parse with, or none.", show_default="en_core_web_sm, if installed"),
    ] = None,
    columns: Columns = None,
) -> None:
    """What does each layer's attention group sentence pairs by?"""
    named = None if columns is None else columns.split(",")
    corpus = shared.read(headwise.load_pairs, pairs, columns=named)
    shared.run(
        headwise.clusters,
        model,
        corpus.name,
        corpus,
        reducer=reducer,
        dimensions=dimensions,
        projection=projection,
        algorithm=algorithm,
        k=k,
        remove_length=remove_length,
        parses=parses,
        spacy=spacy,
    )
