"""The command on edge probing."""

from pathlib import Path
from typing import Annotated

from typer import Option

import headwise
from headwise.cli import options as o
from headwise.cli.terminal import summarise

_KINDS = "pos, constituents, dependencies, entities, roles, coreference, proto-roles, relations"


def layers(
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
        int | None, Option(metavar="N", help="Epochs.", show_default="8; up to 30 on a small task")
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
    """At which depth is each linguistic task solved?"""
    checkpoint = headwise.Checkpoint(model, device, dtype, revision, trust_remote_code)
    if tasks and not any((task, train, test, dev, text, splits)):
        chosen = headwise.load_tasks(tasks, encoding=encoding, skip_invalid=skip_invalid, limit=limit)
    elif task and train and test and not tasks:
        chosen = [
            headwise.load_task(
                name,
                train=train,
                test=test,
                dev=dev,
                text=text,
                splits=splits,
                encoding=encoding,
                skip_invalid=skip_invalid,
                limit=limit,
            )
            for name in task
        ]
    else:
        raise headwise.HeadwiseError(
            "Give --task, --train and --test; or else --tasks with a TOML file that names them."
        )
    flags = {
        "control_task": control_task,
        "code_length": code_length,
        "untrained": untrained,
        "single_layer": single_layer,
    }
    with o.destination(out, "layers", model, tasks.stem if tasks else chosen[0].name) as folder:
        result = headwise.layers(
            checkpoint,
            chosen,
            controls=[name for name, wanted in flags.items() if wanted],
            seeds=seeds,
            epochs=epochs,
            lexical=lexical,
            rescale=rescale,
            limit=limit,
            seed=seed,
            out=folder,
        )
        summarise(result, folder)
