"""Extracted signals on disk: a table with a row for each word, and the arrays in safetensors files."""

import csv
import json
import math
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import save_file

from headwise.errors import FileError, HeadwiseError
from headwise.extraction.record import Extracted
from headwise.paths import StrPath, as_path, is_occupied
from headwise.results import swap
from headwise.spreadsheet_escaping import guard

FILE_BYTES = 100 * 10**6
_OWN_COLUMNS = ("number", "sentence", "position", "word", "pieces", "surprisal", "surprisal_bits", "file", "skipped")


def require_empty(folder: Path) -> None:
    if is_occupied(folder) or (folder.exists() and folder.resolve() == Path.cwd()):
        raise FileError(folder, None, "it is in use, so it is left alone", "Name a new folder with --out.")


def write_extracted(records: Iterable[Extracted], folder: StrPath) -> Path:
    """Save what `extract` yields in a new or empty folder, whole or not at all. Returns the table's path.

    Args:
        records: what `extract` returns, or some of its sentences.
        folder: where to save them.
    """
    require_empty(target := as_path(folder))
    if (first := next(records := iter(records), None)) is None:
        raise HeadwiseError("There is no sentence to write. What extract returns can be read only once: call it again.")
    try:
        with swap.draft_for(target.resolve()) as draft:
            with (draft / "words.csv").open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows(_rows(chain([first], records), draft))
            require_empty(target)
            swap.swap_in(draft, target.resolve())
    except (OSError, SafetensorError) as error:
        way_out = "If the disk is full, ask for less with --signals, --layers, --heads or --limit."
        raise FileError(target, None, f"it cannot be written ({error})", way_out) from error
    return target / "words.csv"


def _rows(records: Iterable[Extracted], draft: Path) -> Iterator[Iterable[Any]]:
    """The arrays are written on the way."""
    arrays, n_files, columns = dict[str, np.ndarray](), 1, list[str]()

    def flush() -> None:
        save_file(arrays, file := draft / f"arrays-{n_files:05}.safetensors")
        file.chmod((draft / "words.csv").stat().st_mode)  # safetensors makes it private
        arrays.clear()

    for number, record in enumerate(records, 1):
        if number == 1:
            about = {"format": "headwise-extract", "format_version": 1, "headwise": version("headwise"), **record.about}
            (draft / "about.json").write_text(json.dumps(about, indent=1) + "\n", encoding="utf-8")
            columns = [*_annotation(record), "pieces"]
            columns += ["surprisal", "surprisal_bits"] * bool(record.about["surprisal"])
            yield map(guard, ("number", "sentence", "position", "word", *columns, "file", "skipped"))
        own = {name: array for name in ("attention", "norm", "states") if (array := getattr(record, name)) is not None}
        arrays |= {f"{number}/{name}": array for name, array in own.items()}
        values: dict[str, Any] = {**_annotation(record), "pieces": record.pieces, "surprisal": record.surprisal}
        values["surprisal_bits"] = None if record.surprisal is None else record.surprisal / math.log(2)
        for at, word in enumerate(record.words):
            cells = [None if values.get(name) is None else values[name][at] for name in columns]
            file = f"arrays-{n_files:05}.safetensors" * bool(own)
            yield map(_cell, (number, record.id, at + 1, word, *cells, file, record.skipped))
        if sum(array.nbytes for array in arrays.values()) >= FILE_BYTES:
            flush()
            n_files += 1
    if arrays:
        flush()


def _annotation(record: Extracted) -> dict[str, list[Any]]:
    """The user's table may have a column with the name of one of ours."""
    return {f"input_{name}" if name in _OWN_COLUMNS else name: cells for name, cells in record.annotation.items()}


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.7g}"
    return guard(value) if isinstance(value, str) else value
