"""A model's name and how to run it. Importing this module is cheap: nothing loads until asked."""

import os
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from headwise.errors import HeadwiseError, require_choice
from headwise.paths import StrPath, as_path

DTYPES = ("float32", "bfloat16", "float16")


@dataclass(frozen=True)
class Checkpoint:
    """A hub name or a folder, with the options for loading it.

    A study loads it only once its inputs have passed their checks, and not at all if the cache
    holds what it needs.

    Attributes:
        device: `cpu`, `cuda`, `cuda:1`, `mps`…; by default the best one present. A study's own `device` wins.
        dtype: `float32` whatever the checkpoint was saved in, or `bfloat16` or `float16`.
        revision: a branch, tag or commit on the hub, or a subfolder of the folder, such as `checkpoint-500`.
        trust_remote_code: allow the checkpoint to run its own Python code.
    """

    name: StrPath
    _: KW_ONLY
    device: str | None = None
    dtype: str = "float32"
    revision: str | None = None
    trust_remote_code: bool = False

    def __post_init__(self) -> None:
        require_choice("dtype", self.dtype, DTYPES)

    @property
    def folder(self) -> Path | None:
        """Where the model is, or None for a name on the hub."""
        name = os.fspath(self.name)
        path = as_path(name)
        if path.is_dir():
            path /= self.revision or ""
            if not path.is_dir():
                raise HeadwiseError(
                    f"{name} is a folder, whose revisions are its subfolders. It has no {self.revision}."
                )
            if not (path / "config.json").is_file():
                raise HeadwiseError(f"{path} holds no config.json. Name a folder made by save_pretrained.")
            return path
        if path.is_file():
            raise HeadwiseError(f"{name} is a file. A model is a folder or a hub name, and comes first.")
        if path.is_absolute() or name.startswith(".") or name.count("/") > 1:
            raise HeadwiseError(f"There is no model folder {name!r}. Check the path.")
        return None
