"""The commands on syntax in attention heads."""

from typing import Annotated

from typer import Argument, Option

import headwise
from headwise.cli import options as o
from headwise.cli.shared import Shared, with_shared
from headwise.cli.terminal import summarise

Signal = Annotated[
    str | None,
    Option(metavar="NAME", help="norm or attention: the one by which heads are chosen.", show_default="norm"),
]
Direction = Annotated[
    str, Option(metavar="NAME", help="to_governor or from_governor: the one in which heads are chosen.")
]
MinArcs = Annotated[
    int | None,
    Option(metavar="N", help="Show relations with at least N arcs.", show_default="100; fewer on a small corpus"),
]


def demo(
    language: Annotated[str, Option(metavar="CODE", help="en or es.")] = "en",
    model: Annotated[str | None, Option(metavar="NAME", help="Another model to try.")] = None,
    out: o.Out = None,
    seed: o.Seed = 0,
    device: o.Device = None,
    limit: o.Limit = None,
) -> None:
    """See what headwise does: multilingual BERT on 80 built-in sentences."""
    with o.destination(out, "demo", language) as folder:
        other: dict = {"model": model} if model else {}
        summarise(headwise.demo(language, **other, device=device, limit=limit, seed=seed, out=folder), folder)


@with_shared()
def heads(
    shared: Shared,
    model: o.Model,
    treebank: o.Treebank,
    signal: Signal = None,
    direction: Direction = "to_governor",
    min_arcs: MinArcs = None,
) -> None:
    """Which head finds which syntactic relation, and when does it fail?"""
    trees = shared.read(headwise.load_treebank, treebank)
    shared.run(headwise.heads, model, trees.name, trees, signal=signal, direction=direction, min_arcs=min_arcs)


@with_shared()
def probe(
    shared: Shared,
    model: o.Model,
    train: Annotated[
        str, Option(metavar="FILE", help="The treebank to train on: a file, or a name such as ud:Spanish-GSD/train.")
    ],
    test: Annotated[str, Option(metavar="FILE", help="The treebank to score on.")],
    dev: o.Dev = None,
    recipe: Annotated[str, Option(metavar="NAME", help="converged, or published for one epoch.")] = "converged",
    untrained: o.Untrained = False,
    resilience: Annotated[bool, Option("--resilience", help="Retrain without each relation's k best heads.")] = False,
    every_k: Annotated[bool, Option("--every-k", help="Resilience at every k, not only 0-10, 20, 30….")] = False,
    signal: Signal = None,
    direction: Direction = "to_governor",
    min_arcs: MinArcs = None,
) -> None:
    """How much of the tree do all heads hold together, and is it spread out?"""
    test_trees = shared.read(headwise.load_treebank, test)
    shared.run(
        headwise.probe,
        model,
        test_trees.name,
        train=shared.read(headwise.load_treebank, train),
        test=test_trees,
        dev=shared.read(headwise.load_treebank, dev),
        recipe=recipe,
        untrained=untrained,
        resilience=resilience,
        every_k=every_k,
        signal=signal,
        direction=direction,
        min_arcs=min_arcs,
    )


@with_shared(without=("seed", "limit", "encoding", "skip_invalid"))
def inspect(
    shared: Shared,
    model: o.Model,
    text: Annotated[str, Argument(metavar="TEXT", help="A sentence, in quotation marks.")],
    other: Annotated[str | None, Argument(metavar="OTHER", help="Another wording, to stand beside it.")] = None,
    pair: Annotated[
        list[str] | None, Option(metavar="TEXT", help="A second sentence to read with it. Give two for two wordings.")
    ] = None,
    heads: Annotated[str | None, Option(metavar="DIR", help="A result of heads, to label each head.")] = None,
    head: Annotated[str | None, Option(metavar="7-5", help="The head to open on, and to draw for a paper.")] = None,
    signal: Signal = None,
) -> None:
    """What happens in this one sentence?"""
    with o.destination(shared.out, "inspect", model) as folder:
        result = headwise.inspect(
            shared.checkpoint(model), text, other, pair=pair, heads=heads, head=head, signal=signal, out=folder
        )
        summarise(result, folder)
