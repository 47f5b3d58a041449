"""What a plan may say for each study, and how its corpora are read. The options are the function's own arguments."""

import inspect
import types
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Union, get_args, get_origin

from headwise.api.ablate import ablate
from headwise.api.clusters import clusters
from headwise.api.finetune import finetune_similarity
from headwise.api.finetune_questions import finetune_questions
from headwise.api.heads import heads
from headwise.api.layers import layers
from headwise.api.probe import probe
from headwise.api.questions import questions
from headwise.api.result import Result
from headwise.corpora.corpus import Corpus
from headwise.corpora.named.catalogue import look_up
from headwise.corpora.named.fetch import NoSuchSplit, fetch
from headwise.corpora.named.names import Name, parse_name
from headwise.corpora.pairs import load_pairs
from headwise.corpora.questions import load_questions
from headwise.corpora.sheets import Sheet, load_sheet
from headwise.corpora.tasks import Task, load_task, load_tasks
from headwise.corpora.treebank import load_treebank
from headwise.errors import HeadwiseError

_SPLITS = ("train", "test", "dev")
_SET_BY_THE_SWEEP = ("model", "tokenizer", "device", "out", "export_sheet")
FILE_OPTIONS = ("parses", "templates", "heads")


@dataclass(frozen=True)
class Study:
    function: Callable[..., Result]
    readers: Mapping[str, Callable[..., Any]]
    """By the argument that takes the corpus. A corpus given as a bare path goes to the first."""

    @cached_property
    def defaults(self) -> dict[str, Any]:
        parameters = inspect.signature(self.function).parameters.items()
        return {name: each.default for name, each in parameters if name not in (*_SET_BY_THE_SWEEP, *self.roles)}

    @property
    def roles(self) -> tuple[str, ...]:
        return (*_SPLITS, "text", "splits", "tasks") if self.function is layers else tuple(self.readers)

    @cached_property
    def kinds(self) -> dict[str, Any]:
        """The type of each option, those of reading too."""
        kinds = {name: self.function.__annotations__[name] for name in self.defaults}
        kinds |= {"encoding": str, "skip_invalid": bool}
        kinds |= {"columns": Sequence[str | int]} if load_pairs in self.readers.values() else {}
        return kinds | ({"task": str | Sequence[str]} if self.function is layers else {})

    def files_of(self, given: Any) -> dict[str, Any]:
        """Where the study needs splits, a named corpus stands for its own."""
        if "train" not in self.roles:
            return {self.roles[0]: given}
        if not (name := parse_name(given)) or name.split:
            raise HeadwiseError(
                'This study needs splits: write { train = "…", test = "…" }, or a name without a split.'
            )
        names = (replace(name, split=split) for split in _SPLITS)
        return {each.split: str(each) for each in names if each.split == "train" or _is_published(each)}

    def read(self, files: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
        """All the function's arguments that a plan sets, with the corpora loaded."""
        arguments = self.defaults | {name: value for name, value in options.items() if name in self.defaults}
        reading = {name: options.get(name) for name in ("encoding", "limit")}
        reading["skip_invalid"] = options.get("skip_invalid", False)
        if self.function is layers:
            return arguments | {"tasks": _tasks(files, options.get("task"), reading)}
        parameters = inspect.signature(self.function).parameters
        if missing := [r for r in self.roles if r not in files and parameters[r].default is inspect.Parameter.empty]:
            raise HeadwiseError(f"It has no {missing[0]}.")
        reading |= {"columns": options["columns"]} if "columns" in options else {}
        return arguments | {role: self.readers[role](paths, **reading) for role, paths in files.items()}


STUDIES = {
    study.function.__name__: study
    for study in (
        Study(heads, {"treebank": load_treebank}),
        Study(probe, dict.fromkeys(_SPLITS, load_treebank)),
        Study(layers, {}),
        Study(clusters, {"pairs": load_pairs}),
        Study(questions, {"data": load_questions, "treebank": load_treebank, "sheet": load_sheet}),
        Study(ablate, {"treebank": load_treebank}),
        Study(finetune_similarity, dict.fromkeys(_SPLITS, load_pairs)),
        Study(finetune_questions, dict.fromkeys(_SPLITS, load_questions)),
    )
}


def corpora_in(value: Any) -> list[Corpus]:
    """Those that an argument holds."""
    if isinstance(value, list):
        return [corpus for task in value if isinstance(task, Task) for corpus in task.splits.values()]
    return [value.questions] if isinstance(value, Sheet) else [value] if isinstance(value, Corpus) else []


def fits(value: object, kind: Any) -> bool:
    """Whether a value from TOML is of the annotated type."""
    if get_origin(kind) in (types.UnionType, Union):
        return any(fits(value, each) for each in get_args(kind))
    if get_origin(kind) is Sequence:
        return isinstance(value, list | tuple) and all(fits(each, get_args(kind)[0]) for each in value)
    if isinstance(value, bool):
        return kind is bool
    return isinstance(value, (int, float) if kind is float else get_origin(kind) or kind)


def _is_published(name: Name) -> bool:
    try:
        look_up(name)
    except HeadwiseError:
        return False
    with suppress(NoSuchSplit):
        fetch(name)
        return True
    return False


def _tasks(files: Mapping[str, Any], names: str | Sequence[str] | None, reading: dict[str, Any]) -> list[Task]:
    if set(files) == {"tasks"} and not names:
        return load_tasks(files["tasks"], **reading)
    if not (names and "train" in files and "test" in files) or "tasks" in files:
        raise HeadwiseError("It needs task, train and test; or else tasks, with a TOML file that names them.")
    return [load_task(name, **files, **reading) for name in ([names] if isinstance(names, str) else names)]
