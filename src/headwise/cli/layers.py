"""The command on edge probing."""

from pathlib import Path
from typing import Annotated

from typer import Option

import headwise
from headwise.cli import options as o
from headwise.cli.shared import Shared, with_shared

_KINDS = "pos, constituents, dependencies, entities, roles, coreference, proto-roles, relations"


@with_shared()
def layers(
    shared: Shared,
    model: o.Model,
    task: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help=f"{_KINDS}; a feature such as Number; or any name for JSONL. Repeat it for several."
        ),
    ] = None,
    train: Annotated[str | None, Option(metavar="FILE", help="The annotated text to train on.")] = None,
    test: Annotated[str | None, Option(metavar="FILE", help="The annotated text to score on.")] = None,
    dev: o.Dev = None,
    text: Annotated[str | None, Option(metavar="DIR", help="For proto-roles: UD English-EWT r1.3.")] = None,
    splits: Annotated[str | None, Option(metavar="FILE", help="For GUM's folders: its splits.md.")] = None,
    tasks: Annotated[
        Path | None, Option(metavar="TOML", help="Several tasks with their own files, in place of the above.")
    ] = None,
    seeds: Annotated[int, Option(metavar="N", help="Train N times and average.")] = 1,
    epochs: Annotated[
        int | None,
        Option(metavar="N", help="Passes of the probes over --train.", show_default="8; up to 30 on a small task"),
    ] = None,
    lexical: Annotated[bool, Option("--lexical", help="Layer 0 without position embeddings.")] = False,
    rescale: Annotated[
        bool | None, Option(help="Scale all layers to one size before mixing.", show_default="if they are far apart")
    ] = None,
    control_task: Annotated[
        bool, Option("--control-task", help="Selectivity against random labels.", rich_help_panel=o.CONTROLS)
    ] = False,
    code_length: Annotated[
        bool, Option("--code-length", help="Online code length.", rich_help_panel=o.CONTROLS)
    ] = False,
    untrained: o.Untrained = False,
    single_layer: Annotated[
        bool, Option("--single-layer", help="Probes on each layer alone.", rich_help_panel=o.CONTROLS)
    ] = False,
) -> None:
    """At which depth is each linguistic task solved?"""
    if tasks and not any((task, train, test, dev, text, splits)):
        chosen = headwise.load_tasks(tasks, **shared.reading)
    elif task and train and test and not tasks:
        chosen = [
            headwise.load_task(
                name,
                train=train,
                test=test,
                dev=dev,
                text=text,
                splits=splits,
                **shared.reading,
            )
            for name in task
        ]
    else:
        raise headwise.HeadwiseError(
            "Give --task, --train and --test; or else --tasks with a TOML file that names them."
        )
    shared.run(
        headwise.layers,
        model,
        tasks.stem if tasks else chosen[0].name,
        chosen,
        control_task=control_task,
        code_length=code_length,
        untrained=untrained,
        single_layer=single_layer,
        seeds=seeds,
        epochs=epochs,
        lexical=lexical,
        rescale=rescale,
    )
