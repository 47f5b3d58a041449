"""A model's name and how to run it. Importing this module is cheap: nothing loads until asked."""

import os
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated, Literal, get_args

from headwise.errors import HeadwiseError, require_choice
from headwise.options import Option
from headwise.paths import StrPath, as_path

Dtype = Literal["float32", "bfloat16", "float16"]


@dataclass(frozen=True)
class Checkpoint:
    """A hub name or a folder, with the options for loading it.

    A study loads it only once its inputs have passed their checks, and not at all if the cache
    holds what it needs.

    `device` is `cpu`, `cuda`, `cuda:1`, `mps`…; by default the best one present. A study's own `device` wins.
    """

    name: StrPath
    _: KW_ONLY
    device: str | None = None
    dtype: Annotated[Dtype, Option("The precision to run in, whatever it was saved in.", panel="Model")] = "float32"
    revision: Annotated[str | None, Option("A branch, tag or commit on the hub, or a subfolder.", panel="Model")] = None
    trust_remote_code: Annotated[bool, Option("Let the model run its own code.", panel="Model")] = False

    def __post_init__(self) -> None:
        require_choice("dtype", self.dtype, get_args(Dtype))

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
