"""The folder that a command saves its result in."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from headwise.errors import writing_to
from headwise.paths import as_path


@contextmanager
def destination(out: str | None, *names: str) -> Iterator[Path]:
    """`out`, or a new folder named after study, model and corpus, made at once so that no other run takes it."""
    if out is not None:
        yield as_path(out)
        return
    parts = [re.sub(r"[^\w.-]+", "-", Path(name).name if at == 1 else name)[:50] for at, name in enumerate(names)]
    stem = "-".join(parts).rstrip("-")
    folder = _new_folder(Path("headwise-results"), stem)
    try:
        yield folder
    finally:
        with suppress(OSError):
            folder.rmdir()  # only if the run left it empty


def _new_folder(parent: Path, stem: str) -> Path:
    with writing_to(parent, "Name a folder with --out."):
        parent.mkdir(exist_ok=True)
        for n in count(1):
            folder = parent / (stem if n == 1 else f"{stem}-{n}")
            with suppress(FileExistsError):
                folder.mkdir()
                break
    return folder
