"""`run.json`: how a result was made, and which of its folder's files headwise wrote."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

NAME = "run.json"


def read(folder: Path) -> dict[str, Any]:
    """Empty for a folder that is no result."""
    try:
        run = json.loads((folder / NAME).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}
    return run if isinstance(run, dict) and run.get("format") == "headwise" else {}


def as_text(run: Mapping[str, Any]) -> str:
    return json.dumps(run, indent=1) + "\n"


def listed_files(run: Mapping[str, Any]) -> dict[str, str | None]:
    """The data files and drawings with their checksums. A drawing may have none."""
    contents = run.get("contents", {})
    checksums = contents.get("drawings_sha256", {})
    return {name: checksums.get(name) for name in contents.get("drawings", ())} | contents.get("sha256", {})


def is_untouched(folder: Path, name: str, run: Mapping[str, Any]) -> bool:
    """Whether this file is known to be as headwise wrote it. Only such a file may be replaced or deleted."""
    path = folder / name
    if path.is_symlink() or not path.is_file():
        return False
    if name == NAME:
        return run.get("contents", {}).get("run_sha256") in (None, run_checksum(run))
    recorded = listed_files(run).get(name)
    return recorded is not None and recorded == file_checksum(path)


def file_checksum(path: Path) -> str:
    """Carriage returns are left out, so that a result survives git's conversion of line endings."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block.replace(b"\r", b""))
    return digest.hexdigest()


def text_checksum(text: str) -> str:
    return hashlib.sha256(text.replace("\r", "").encode()).hexdigest()


def run_checksum(run: Mapping[str, Any]) -> str:
    """Of all but `contents`, where it is kept."""
    return text_checksum(json.dumps({key: value for key, value in run.items() if key != "contents"}))
