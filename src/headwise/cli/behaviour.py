"""The commands on whether the model uses its syntax."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import headwise
from headwise.cli import options as o
from headwise.cli.shared import Shared, with_shared
from headwise.cli.syntax import Signal
from headwise.cli.terminal import say
from headwise.errors import HeadwiseError

_EXPERIMENT = "With --treebank"
Language = Annotated[
    str | None,
    Option(
        metavar="CODE",
        help="en, es, de, vi, ar, hi, zh or other: for comparing answers, and for the templates.",
        show_default="guessed",
    ),
]


@with_shared(without=("dtype",))
def finetune(
    shared: Shared,
    model: o.Model,
    train: Annotated[str, Option(metavar="FILE", help="Questions to train on, in SQuAD's format.")],
    dev: o.TuningDev = None,
    test: Annotated[str | None, Option(metavar="FILE", help="Questions to score before and after.")] = None,
    language: Language = None,
    drop_shared: Annotated[
        bool, Option("--drop-shared", help="Do not train on paragraphs of --dev or --test.")
    ] = False,
    learning_rate: o.LearningRate = 5e-5,
    epochs: o.Epochs = 3,
    batch_size: o.BatchSize = 32,
    max_length: o.MaxLength = 384,
    mixed_precision: o.MixedPrecision = True,
    search: o.Search = None,
) -> None:
    """Train a model to find the answer to a question in a context."""
    corpus = shared.read(headwise.load_questions, train)
    folder = shared.run(
        headwise.finetune_questions,
        model,
        corpus.name,
        train=corpus,
        dev=shared.read(headwise.load_questions, dev),
        test=shared.read(headwise.load_questions, test),
        language=language,
        drop_shared=drop_shared,
        learning_rate=learning_rate,
        epochs=epochs,
        batch_size=batch_size,
        max_length=max_length,
        mixed_precision=mixed_precision,
        search=search,
    )
    say("Model: ", folder)


@with_shared()
def questions(
    shared: Shared,
    model: Annotated[str, Argument(metavar="QA_MODEL", help="A model that was fine-tuned to answer questions.")],
    data: Annotated[
        str | None, Option(metavar="FILE", help="Questions in SQuAD's format, or a name such as xquad:es.")
    ] = None,
    treebank: Annotated[str | None, Option(metavar="FILE", help="A treebank to make questions from.")] = None,
    sheet: Annotated[str | None, Option(metavar="FILE", help="A sheet from --export-sheet, filled in.")] = None,
    language: Language = None,
    heads: Annotated[
        str | None,
        Option(
            metavar="DIR",
            help="A result of heads, to choose the arcs.",
            show_default="the model's own heads",
            rich_help_panel=_EXPERIMENT,
        ),
    ] = None,
    relation: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="A relation such as amod. Repeat it for several.",
            show_default="those with templates",
            rich_help_panel=_EXPERIMENT,
        ),
    ] = None,
    templates: Annotated[
        str | None, Option(metavar="FILE", help="Your own templates, in TOML.", rich_help_panel=_EXPERIMENT)
    ] = None,
    export_sheet: Annotated[
        Path | None, Option(metavar="FILE", help="Write the cases to a new CSV file.", rich_help_panel=_EXPERIMENT)
    ] = None,
    max_length: Annotated[int, Option(metavar="N", help="The pieces in one window over a context.")] = 384,
) -> None:
    """Do syntax errors show in the model's answers?"""
    from headwise.api.experiment import OnlySheet

    given = data or treebank or sheet or ""
    try:
        shared.run(
            headwise.questions,
            model,
            Path(given).stem if Path(given).exists() else given,
            data=shared.read(headwise.load_questions, data),
            treebank=shared.read(headwise.load_treebank, treebank),
            sheet=shared.read(headwise.load_sheet, sheet),
            language=language,
            heads=heads,
            relations=relation,
            templates=templates,
            export_sheet=export_sheet,
            max_length=max_length,
        )
    except OnlySheet as advice:
        say("Note: ", advice, "bold yellow", stderr=True)
    if export_sheet:
        say("Sheet: ", export_sheet)


@with_shared()
def ablate(
    shared: Shared,
    model: o.Model,
    treebank: o.Treebank,
    relation: Annotated[
        list[str] | None,
        Option(
            metavar="NAME", help="A relation such as amod. Repeat it for several.", show_default="the ten most frequent"
        ),
    ] = None,
    removed: Annotated[str, Option(metavar="K,K…", help="How many best heads to switch off.")] = "1,2,4,8,16",
    replace: Annotated[str, Option(metavar="NAME", help="zero or mean: what a head then gives.")] = "zero",
    arcs: Annotated[int, Option(metavar="N", help="Arcs to score for each relation.")] = 100,
    signal: Signal = None,
    direction: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="to_governor or from_governor: how heads are ranked.",
            show_default="to_governor; in a decoder, the better",
        ),
    ] = None,
) -> None:
    """Does the model need the heads that find a relation?"""
    if not all(k.strip().isdecimal() for k in removed.split(",")):
        raise HeadwiseError(f"--removed takes whole numbers with commas between them, such as 1,4,16, not {removed!r}.")
    trees = shared.read(headwise.load_treebank, treebank)
    shared.run(
        headwise.ablate,
        model,
        trees.name,
        trees,
        relations=relation,
        removed=[int(k) for k in removed.split(",")],
        replace=replace,
        arcs=arcs,
        signal=signal,
        direction=direction,
    )
