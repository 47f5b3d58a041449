"""A result on disk. The folder appears whole or not at all, and only ever replaces what headwise wrote."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from headwise.errors import FileError, warn, writing_to
from headwise.results import manifest, swap, user_files
from headwise.results.destination import check_destination, require_writable
from headwise.results.record import Record
from headwise.results.tables import column_types, read_table, write_table

FORMAT = 1
_DRAWINGS, _MANIFEST = "drawings", "manifest"


class SavedBeside(FileError):
    """The result could not take the place that was asked for. It is whole, in `folder`."""

    folder: Path


def save(
    record: Record,
    folder: Path,
    drawings: Mapping[str, str],
    model: Mapping[str, bytes] | None = None,
    *,
    checked: bool = False,
) -> None:
    """`drawings`: the report and the figures, by their paths in the folder. `model`: its files, if not on this disk.

    `checked`: the folder passed its check before the work. If it fails it now, the work is saved beside it.
    """
    if not checked:
        check_destination(folder, record.study)
    target, notes = folder.resolve(), []
    with writing_to(folder), swap.draft_for(target) as draft:
        _fill(draft, record, drawings, model or {})
        try:
            check_destination(folder, record.study)
            if target.exists():
                notes.append(user_files.carry_over(target, draft, record.run["inputs"]))
                notes.append(user_files.retire_papers(target, draft))
            swap.swap_in(draft, target)
        except (OSError, FileError) as error:
            raise _saved_beside(folder, swap.put_beside(draft, target), error) from error
    for note in filter(None, notes):
        warn(note)


def require_redrawable(folder: Path) -> None:
    require_writable(folder, "Make it writable, or draw a copy of it.")


def redraw(folder: Path, drawings: Mapping[str, str]) -> None:
    """Replace the report and the figures, each in one step. The data is not touched."""
    require_redrawable(folder)
    replace_drawings(folder, drawings, manifest.read(folder), manifest.NAME)


def replace_drawings(folder: Path, drawings: Mapping[str, str], run: Mapping[str, Any], run_file: str) -> None:
    """`run` lists the earlier ones, and is saved with the new list. What the user has edited is moved aside.

    All are written under a hidden name first, so a full disk or a kill meanwhile leaves the earlier ones as they were.
    """
    drawn, recorded = _drawn(drawings), run["contents"]
    with writing_to(folder):
        run = _with_drawings_of_a_killed_run(folder, run, run_file)
        texts = {
            name: drawings[name]
            for name, checksum in drawn["drawings_sha256"].items()
            if not (folder / name).is_file() or manifest.file_checksum(folder / name) != checksum
        }
        changed = list(texts)
        if (contents := recorded | drawn) != recorded:
            texts[run_file] = manifest.as_text({**run, "contents": contents})
        with swap.drafts_in(folder, texts, _DRAWINGS) as drafts:
            note = user_files.move_aside(folder, changed, run)
            for name in run["contents"].get("drawings", ()):
                if name not in drawings and _is_inside(name) and manifest.is_untouched(folder, name, run):
                    (folder / name).unlink()
            swap.move_in(drafts, list(texts), folder)
    if note:
        warn(note)


def _with_drawings_of_a_killed_run(folder: Path, run: Mapping[str, Any], run_file: str) -> Mapping[str, Any]:
    """Those that it had moved in are listed only in its draft of `run_file`, and would pass for the user's."""
    checksums = dict(run["contents"].get("drawings_sha256", {}))
    names = list(run["contents"].get("drawings", ()))
    for drafts in swap.abandoned_drafts(folder, _DRAWINGS):
        with suppress(OSError, ValueError, KeyError):
            killed = json.loads((drafts / run_file).read_text(encoding="utf-8"))
            for name, checksum in killed["contents"]["drawings_sha256"].items():
                if manifest.is_untouched(folder, name, killed):
                    checksums[name] = checksum
    contents = run["contents"] | {"drawings": list(dict.fromkeys([*names, *checksums])), "drawings_sha256": checksums}
    return {**run, "contents": contents}


def write_manifest(path: Path, run: Mapping[str, Any]) -> None:
    with writing_to(path.parent), swap.drafts_in(path.parent, {path.name: manifest.as_text(run)}, _MANIFEST) as drafts:
        swap.move_in(drafts, [path.name], path.parent)


def study_in(folder: Path) -> str | None:
    """None for a folder that is no result."""
    return manifest.read(folder).get("study")


def verified_run(folder: Path) -> dict[str, Any]:
    """`run.json`, once every data file has matched its checksum."""
    swap.recover(folder)
    if not folder.exists():
        raise FileError(folder, None, "no such folder", "Check the path.")
    if not (run := manifest.read(folder)):
        raise FileError(folder, None, "this is not a headwise result", "Name the folder that holds run.json.")
    with _reading(folder, manifest.NAME):
        if (saved_as := run["format_version"]) > FORMAT:
            cause = f"a newer headwise saved this result, in format {saved_as}; this one reads up to {FORMAT}"
            raise FileError(folder, None, cause, "Upgrade headwise to open it.")
        if missing := {"study", "seed", "settings", "model", "inputs", "notes"} - set(run):
            raise ValueError(f"it has no {min(missing)!r}")
        for name, saved in run["contents"]["sha256"].items():
            with _reading(folder, name) as path:
                if manifest.file_checksum(path) != saved:
                    raise ValueError("it has changed since it was saved")
    return run


def load(folder: Path) -> Record:
    run, tables, arrays, files = verified_run(folder), {}, {}, {}
    contents = run.pop("contents")
    del run["format"], run["format_version"]
    with _reading(folder, manifest.NAME):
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
        model_checksums = {name: contents["sha256"][name] for name in model_files}
    return Record(run, tables, arrays, files, model_files, model_checksums)


def _fill(draft: Path, record: Record, drawings: Mapping[str, str], model: Mapping[str, bytes]) -> None:
    for name, table in record.tables.items():
        write_table(table, _new(draft / f"tables/{name}.csv"))
    for name, array in record.arrays.items():
        np.savez_compressed(_new(draft / f"arrays/{name}.npz"), array)
    for name, text in {**record.files, **drawings}.items():
        _new(draft / name).write_text(text, encoding="utf-8", newline="")
    for name, source in record.model_files.items():
        with suppress(FileNotFoundError):  # refused below
            shutil.copyfile(source, draft / name)
    for name, content in model.items():
        (draft / name).write_bytes(content)
    written = (path.relative_to(draft).as_posix() for path in sorted(draft.rglob("*")) if path.is_file())
    checksums = {name: manifest.file_checksum(draft / name) for name in written if name not in drawings}
    for name, source in record.model_files.items():
        if name not in checksums or checksums[name] != record.model_checksums.get(name, checksums[name]):
            cause = "it has been replaced or deleted, so the model that earned this result's scores is gone"
            raise FileError(source, None, cause, "Fine-tune again, and give each run its own out.")
    run = {"format": "headwise", "format_version": FORMAT, **record.run}
    run["contents"] = {
        "tables": {name: column_types(table) for name, table in record.tables.items()},
        "arrays": list(record.arrays),
        "files": list(record.files),
        "model_files": [*record.model_files, *model],
        **_drawn(drawings),
        "sha256": checksums,
        "run_sha256": manifest.run_checksum(run),
    }
    (draft / manifest.NAME).write_text(manifest.as_text(run), encoding="utf-8")


def _drawn(drawings: Mapping[str, str]) -> dict[str, Any]:
    checksums = {name: manifest.text_checksum(text) for name, text in drawings.items()}
    return {"drawings": list(drawings), "drawings_sha256": checksums}


def _saved_beside(folder: Path, beside: Path, error: OSError | FileError) -> SavedBeside:
    if isinstance(error, FileError):
        cause = error.cause
    else:
        cause = f"it cannot be replaced ({error.strerror or error})"
        if isinstance(error, PermissionError):
            cause += ", perhaps because another program has one of its files open"
    saved = SavedBeside(folder, None, cause, f"The new result is saved beside it, in {beside}.")
    saved.folder = beside
    return saved


@contextmanager
def _reading(folder: Path, name: str) -> Iterator[Path]:
    path = _inside(folder, name)
    try:
        yield path
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise FileError(path, None, f"it is missing or damaged ({error})", "Run the study again.") from error


def _is_inside(name: str) -> bool:
    return not Path(name).anchor and ".." not in Path(name).parts


def _inside(folder: Path, name: str) -> Path:
    if not _is_inside(name):
        raise ValueError(f"it names {name}, which is outside the result")
    return folder / name


def _new(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
