"""The arguments and flags that commands share."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from headwise.errors import FileError
from headwise.paths import as_path

_MODEL, INPUT, CONTROLS, _TRAINING = "Model", "Input", "Controls", "Training"

Model = Annotated[str, Argument(metavar="MODEL", help="A name on the Hugging Face hub, or a folder.")]
Treebank = Annotated[
    str, Argument(metavar="TREEBANK", help="A CoNLL-U file, a folder of them, or a name such as ud:Spanish-GSD/dev.")
]
Out = Annotated[
    Path | None, Option(metavar="DIR", help="Folder for the result.", show_default="a new one in headwise-results")
]
Seed = Annotated[int, Option(metavar="N", help="Seed for folds, samples and training.")]

Device = Annotated[
    str | None, Option(metavar="NAME", help="cpu, cuda or mps.", show_default="the best one", rich_help_panel=_MODEL)
]
Dtype = Annotated[str, Option(metavar="NAME", help="float32, bfloat16 or float16.", rich_help_panel=_MODEL)]
Revision = Annotated[
    str | None,
    Option(metavar="NAME", help="A branch, tag or commit on the hub, or a subfolder.", rich_help_panel=_MODEL),
]
TrustRemoteCode = Annotated[
    bool, Option("--trust-remote-code", help="Let the model run its own code.", rich_help_panel=_MODEL)
]

Limit = Annotated[
    int | None, Option(metavar="N", help="Use only the first N records of each input.", rich_help_panel=INPUT)
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The files' encoding, if not UTF-8.", rich_help_panel=INPUT)
]
SkipInvalid = Annotated[
    bool, Option("--skip-invalid", help="List broken records as skipped, and go on.", rich_help_panel=INPUT)
]

Dev = Annotated[str | None, Option(metavar="FILE", help="Data for early stopping.", show_default="a tenth of --train")]
Untrained = Annotated[bool, Option("--untrained", help="The same model with random weights.", rich_help_panel=CONTROLS)]

TuningDev = Annotated[
    str | None, Option(metavar="FILE", help="Data to score after each epoch.", show_default="a tenth of --train")
]
LearningRate = Annotated[float, Option(metavar="RATE", help="The rate at its peak.", rich_help_panel=_TRAINING)]
Epochs = Annotated[int, Option(metavar="N", help="Passes over the training data.", rich_help_panel=_TRAINING)]
BatchSize = Annotated[int, Option(metavar="N", help="Examples in a step, over all GPUs.", rich_help_panel=_TRAINING)]
MaxLength = Annotated[int, Option(metavar="N", help="The most pieces in one input.", rich_help_panel=_TRAINING)]
MixedPrecision = Annotated[bool, Option(help="Half precision where it is faster.", rich_help_panel=_TRAINING)]
Search = Annotated[
    int | None, Option(metavar="N", help="Try N learning rates, and keep the best on dev.", rich_help_panel=_TRAINING)
]


@contextmanager
def destination(out: Path | None, *names: str) -> Iterator[Path]:
    """`out`, or a new folder named after study, model and corpus, made at once so that no other run takes it."""
    if out is not None:
        yield as_path(out)
        return
    stem = "-".join(
        re.sub(r"[^\w.-]+", "-", Path(name).name if at == 1 else name)[:50] for at, name in enumerate(names)
    )
    folder = _new_folder(Path("headwise-results"), stem)
    try:
        yield folder
    finally:
        with suppress(OSError):
            folder.rmdir()  # only if the run left it empty


def _new_folder(parent: Path, stem: str) -> Path:
    try:
        parent.mkdir(exist_ok=True)
        for n in count(1):
            folder = parent / (stem if n == 1 else f"{stem}-{n}")
            with suppress(FileExistsError):
                folder.mkdir()
                break
    except OSError as error:
        raise FileError(
            parent, None, f"it cannot be written ({error.strerror})", "Name a folder with --out."
        ) from error
    return folder
