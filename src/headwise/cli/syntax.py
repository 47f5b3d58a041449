"""The commands on syntax in attention heads."""

from functools import partial
from typing import Annotated

from typer import Argument, Option

import headwise
from headwise.cli import options as o
from headwise.cli.terminal import summarise

Signal = Annotated[
    str | None, Option(metavar="NAME", help="norm or attention: the one to analyse in depth.", show_default="norm")
]
Direction = Annotated[str, Option(metavar="NAME", help="to_governor or from_governor: the one to analyse in depth.")]
MinArcs = Annotated[
    int | None,
    Option(metavar="N", help="Show relations with at least N arcs.", show_default="100; fewer on a small corpus"),
]


def demo(
    language: Annotated[str, Option(metavar="CODE", help="en or es.")] = "en",
    out: o.Out = None,
    seed: o.Seed = 0,
    device: o.Device = None,
    limit: o.Limit = None,
) -> None:
    """See what headwise does: multilingual BERT on 80 built-in sentences."""
    with o.destination(out, "demo", language) as folder:
        summarise(headwise.demo(language, device=device, limit=limit, seed=seed, out=folder), folder)


def heads(
    model: o.Model,
    treebank: Annotated[str, Argument(metavar="TREEBANK", help="A CoNLL-U file, or a folder of them.")],
    signal: Signal = None,
    direction: Direction = "to_governor",
    min_arcs: MinArcs = None,
    out: o.Out = None,
    seed: o.Seed = 0,
    device: o.Device = None,
    dtype: o.Dtype = "float32",
    revision: o.Revision = None,
    trust_remote_code: o.TrustRemoteCode = False,
    limit: o.Limit = None,
    encoding: o.Encoding = None,
    skip_invalid: o.SkipInvalid = False,
) -> None:
    """Which head finds which syntactic relation, and when does it fail?"""
    checkpoint = headwise.Checkpoint(model, device, dtype, revision, trust_remote_code)
    trees = headwise.load_treebank(treebank, encoding=encoding, skip_invalid=skip_invalid, limit=limit)
    with o.destination(out, "heads", model, trees.name) as folder:
        result = headwise.heads(
            checkpoint, trees, signal=signal, direction=direction, min_arcs=min_arcs, limit=limit, seed=seed, out=folder
        )
        summarise(result, folder)


def probe(
    model: o.Model,
    train: Annotated[str, Option(metavar="FILE", help="The treebank to train on.")],
    test: Annotated[str, Option(metavar="FILE", help="The treebank to score on.")],
    dev: o.Dev = None,
    recipe: Annotated[str, Option(metavar="NAME", help="converged, or published for one epoch.")] = "converged",
    untrained: o.Untrained = False,
    resilience: Annotated[bool, Option("--resilience", help="Retrain without each relation's k best heads.")] = False,
    every_k: Annotated[bool, Option("--every-k", help="Resilience at every k, not only 0-10 and each tenth.")] = False,
    signal: Signal = None,
    direction: Direction = "to_governor",
    min_arcs: MinArcs = None,
    out: o.Out = None,
    seed: o.Seed = 0,
    device: o.Device = None,
    dtype: o.Dtype = "float32",
    revision: o.Revision = None,
    trust_remote_code: o.TrustRemoteCode = False,
    limit: o.Limit = None,
    encoding: o.Encoding = None,
    skip_invalid: o.SkipInvalid = False,
) -> None:
    """How much of the tree do all heads hold together, and is it spread out?"""
    checkpoint = headwise.Checkpoint(model, device, dtype, revision, trust_remote_code)
    read = partial(headwise.load_treebank, encoding=encoding, skip_invalid=skip_invalid, limit=limit)
    test_trees = read(test)
    with o.destination(out, "probe", model, test_trees.name) as folder:
        result = headwise.probe(
            checkpoint,
            train=read(train),
            test=test_trees,
            dev=None if dev is None else read(dev),
            recipe=recipe,
            untrained=untrained,
            resilience=resilience,
            every_k=every_k,
            signal=signal,
            direction=direction,
            min_arcs=min_arcs,
            limit=limit,
            seed=seed,
            out=folder,
        )
        summarise(result, folder)
