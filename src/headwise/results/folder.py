"""A result on disk. The folder appears whole or not at all, and only ever replaces another result."""

import glob
import hashlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from headwise.errors import FileError
from headwise.results.record import Record
from headwise.results.tables import column_types, read_table, write_table

FORMAT = 1
_ABANDONED = 3600
"""Seconds after which a draft is taken for that of a killed run."""


def check_destination(folder: Path, study: str) -> None:
    """Raise now what `save` would raise after the work is done."""
    _recover(folder)
    way_out = "Choose another --out."
    if folder.exists() and not (folder.is_dir() and (_is_result(folder) or not any(folder.iterdir()))):
        raise FileError(folder, None, "it exists and is not a headwise result, so it is left alone", way_out)
    if _run(folder).get("contents", {}).get("model_files") and _run(folder).get("study") != study:
        raise FileError(folder, None, "it holds a fine-tuned model, which this result would delete", way_out)
    if Path.cwd().is_relative_to(folder.resolve()):
        raise FileError(folder, None, "a result cannot replace the folder that you are working in", way_out)
    nearest = next(parent for parent in folder.resolve().parents if parent.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise FileError(folder, None, f"it cannot be made in {nearest}", way_out)


def require_space(folder: Path, n_bytes: int) -> None:
    free = shutil.disk_usage(next(parent for parent in folder.resolve().parents if parent.exists())).free
    if n_bytes > free:
        cause = f"the result may take {n_bytes / 1e6:,.0f} MB, and its disk has {free / 1e6:,.0f} MB free"
        raise FileError(folder, None, cause, "Free some space, or choose another --out.")


def save(record: Record, folder: Path, drawings: Mapping[str, str], model: Mapping[str, bytes] | None = None) -> None:
    """`drawings`: the report and the figures, by their paths in the folder. `model`: its files, if not on this disk."""
    check_destination(folder, record.study)
    with _writing(folder), _replacing(folder.resolve()) as draft:
        for name, table in record.tables.items():
            write_table(table, _new(draft / f"tables/{name}.csv"))
        for name, array in record.arrays.items():
            np.savez_compressed(_new(draft / f"arrays/{name}.npz"), array)
        for path, text in {**record.files, **drawings}.items():
            _new(draft / path).write_text(text, encoding="utf-8", newline="")
        for name, source in record.model_files.items():
            shutil.copyfile(source, draft / name)
        for name, content in (model or {}).items():
            (draft / name).write_bytes(content)
        model_files = [*record.model_files, *(model or ())]
        contents = {
            "tables": {name: column_types(table) for name, table in record.tables.items()},
            "arrays": list(record.arrays),
            "files": list(record.files),
            "model_files": model_files,
            "drawings": list(drawings),
            "sha256": {
                name: _checksum(draft / name)
                for name in _data_paths(record.tables, record.arrays, [*record.files, *model_files])
            },
        }
        run = {"format": "headwise", "format_version": FORMAT, **record.run, "contents": contents}
        (draft / "run.json").write_text(json.dumps(run, indent=1) + "\n", encoding="utf-8")


def redraw(folder: Path, drawings: Mapping[str, str]) -> None:
    """Replace the report and the figures, each in one step. The data is not touched."""
    with _writing(folder):
        for path, text in drawings.items():
            draft = _new(folder / path).with_name(f".{Path(path).name}.{os.getpid()}")
            try:
                draft.write_text(text, encoding="utf-8", newline="")
                draft.replace(folder / path)
            finally:
                draft.unlink(missing_ok=True)


def verified_run(folder: Path) -> dict[str, Any]:
    """`run.json`, once every data file has matched its checksum."""
    _recover(folder)
    if not folder.exists():
        raise FileError(folder, None, "no such folder", "Check the path.")
    if not _is_result(folder):
        raise FileError(folder, None, "this is not a headwise result", "Name the folder that holds run.json.")
    run = _run(folder)
    with _reading(folder, "run.json"):
        if (saved_as := run["format_version"]) > FORMAT:
            cause = f"a newer headwise saved this result, in format {saved_as}; this one reads up to {FORMAT}"
            raise FileError(folder, None, cause, "Upgrade headwise to open it.")
        if missing := {"study", "seed", "settings", "model", "inputs", "notes"} - set(run):
            raise ValueError(f"it has no {min(missing)!r}")
        for name, saved in run["contents"]["sha256"].items():
            with _reading(folder, name) as path:
                if _checksum(path) != saved:
                    raise ValueError("it has changed since it was saved")
    return run


def load(folder: Path) -> Record:
    run, tables, arrays, files = verified_run(folder), {}, {}, {}
    contents = run.pop("contents")
    del run["format"], run["format_version"]
    with _reading(folder, "run.json"):
        for name, types in contents["tables"].items():
            with _reading(folder, f"tables/{name}.csv") as path:
                tables[name] = read_table(path, types)
        for name in contents["arrays"]:
            with _reading(folder, f"arrays/{name}.npz") as path, path.open("rb") as file:
                arrays[name] = np.load(file, allow_pickle=False)["arr_0"]
        for name in contents["files"]:
            with _reading(folder, name) as path:
                files[name] = path.read_bytes().decode()
        model_files = {name: _inside(folder.resolve(), name) for name in contents["model_files"]}
    return Record(run, tables, arrays, files, model_files)


@contextmanager
def _reading(folder: Path, name: str) -> Iterator[Path]:
    path = _inside(folder, name)
    try:
        yield path
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise FileError(path, None, f"it is missing or damaged ({error})", "Run the study again.") from error


@contextmanager
def _replacing(folder: Path) -> Iterator[Path]:
    """An empty folder that takes the place of `folder` once the block has filled it."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    for left in folder.parent.glob(f".{glob.escape(folder.name)}.draft-*"):
        with suppress(OSError):
            if time.time() - left.stat().st_mtime > _ABANDONED:
                shutil.rmtree(left)
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}.draft-", dir=folder.parent) as scratch:
        draft = Path(scratch) / "result"
        draft.mkdir()
        yield draft
        try:
            if folder.exists():
                _keep_additions(folder, draft)
                shutil.rmtree(_previous(folder), ignore_errors=True)
                folder.rename(_previous(folder))
            draft.rename(folder)
        finally:
            _recover(folder)
        if _previous(folder).exists():
            _previous(folder).rename(Path(scratch) / "previous")


def _keep_additions(old: Path, draft: Path) -> None:
    """What the user put in the old result's folder goes into the new one."""
    contents = _run(old).get("contents", {})
    ours = {*contents.get("sha256", ()), *contents.get("drawings", ())}
    for path in old.rglob("*"):
        name = path.relative_to(old).as_posix()
        if (path.is_file() or path.is_symlink()) and name not in ours and not (draft / name).exists():
            shutil.copy2(path, _new(draft / name), follow_symlinks=False)


def _data_paths(tables: Iterable[str], arrays: Iterable[str], files: Iterable[str]) -> list[str]:
    return [*(f"tables/{name}.csv" for name in tables), *(f"arrays/{name}.npz" for name in arrays), *files]


def _checksum(path: Path) -> str:
    """Carriage returns are left out, so that a result survives git's conversion of line endings."""
    found = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            found.update(block.replace(b"\r", b""))
    return found.hexdigest()


def _previous(folder: Path) -> Path:
    return folder.resolve().with_name(f".{folder.resolve().name}.previous")


def _recover(folder: Path) -> None:
    """A kill between the two renames leaves the earlier result under a hidden name."""
    if not folder.exists() and _previous(folder).is_dir():
        _previous(folder).rename(folder.resolve())


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(folder, None, f"it cannot be written ({error.strerror or error})") from error


def _run(folder: Path) -> dict[str, Any]:
    try:
        run = json.loads((folder / "run.json").read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}
    return run if isinstance(run, dict) else {}


def study_in(folder: Path) -> str | None:
    """None for a folder that is no result."""
    return _run(folder).get("study") if _is_result(folder) else None


def _is_result(folder: Path) -> bool:
    return _run(folder).get("format") == "headwise"


def _inside(folder: Path, name: str) -> Path:
    if Path(name).anchor or ".." in Path(name).parts:
        raise ValueError(f"it names {name}, which is outside the result")
    return folder / name


def _new(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
