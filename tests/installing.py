"""Other packages, installed in a folder of their own that a test puts on the path."""

import os
import sys
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples/word_order"


def install_wheel(project, site):
    (wheel,) = WheelBuilder(str(project)).build(directory=str(site.parent / "wheels"), versions=["standard"])
    with zipfile.ZipFile(wheel) as files:
        files.extractall(site)
    return site


def install_code(site, package, code, studies, summary="A study."):
    """A package of one module. `studies`: each entry point's name, and its function."""
    module, about = package.replace("-", "_"), site / f"{package.replace('-', '_')}-1.2.dist-info"
    about.mkdir(parents=True, exist_ok=True)
    (site / f"{module}.py").write_text(code, encoding="utf-8")
    (about / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.2\nSummary: {summary}\n")
    entries = [f"{name} = {module}:{function}" for name, function in studies.items()]
    (about / "entry_points.txt").write_text("\n".join(["[headwise.studies]", *entries, ""]))
    return site


@contextmanager
def on_the_path(site):
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(site)
            patch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
            yield
    finally:
        for file in site.glob("*.py"):
            sys.modules.pop(file.stem, None)
