"""The tasks of `headwise layers`, as flags, a plan or Python give them. Importing this module is cheap."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from headwise.errors import HeadwiseError
from headwise.options import Option
from headwise.paths import StrPath
from headwise.runs.arguments import A_TENTH
from headwise.runs.run import Run

if TYPE_CHECKING:
    from headwise.corpora.spans import Example
    from headwise.corpora.tasks import Task
    from headwise.models.states.store import Store
    from headwise.runs.copies import Copies

_KINDS = "pos, constituents, dependencies, entities, roles, coreference, proto-roles, relations"
_Paths = StrPath | Sequence[StrPath] | None


def read_tasks(
    limit: int | None,
    *,
    task: Annotated[
        str | Sequence[str] | None,
        Option(
            f"{_KINDS}; a feature such as Number; or any name for JSONL. Repeat it for several.", several="repeated"
        ),
    ] = None,
    train: Annotated[
        _Paths, Option("The annotated text to train on.", unset="cross-validation on --test", path="pattern")
    ] = None,
    test: Annotated[_Paths, Option("The annotated text to score on.", path="pattern")] = None,
    dev: Annotated[_Paths, Option("Data for early stopping.", unset=A_TENTH, path="pattern")] = None,
    upos: Annotated[
        str | Sequence[str] | None,
        Option("Probe only words of these parts of speech, such as NOUN,PROPN.", metavar="TAG,TAG…", several="commas"),
    ] = None,
    text: Annotated[_Paths, Option("For proto-roles: UD English-EWT r1.3.", metavar="DIR", path="pattern")] = None,
    splits: Annotated[StrPath | None, Option("For GUM's folders: its splits.md.", path="corpus")] = None,
    tasks: Annotated[
        StrPath | None,
        Option("Several tasks with their own files, in place of the above.", metavar="TOML", path="corpus"),
    ] = None,
    **reading: Any,
) -> "list[Task]":
    from headwise.corpora.tasks import load_task, load_tasks

    if tasks and not any((task, train, test, dev, upos, text, splits)):
        return load_tasks(tasks, limit=limit, **reading)
    if tasks or not (task and test):
        raise HeadwiseError(
            "Give --task and --test, with --train if there is one; or else --tasks with a TOML file that names them."
        )
    reading |= {"dev": dev, "upos": upos, "text": text, "splits": splits, "limit": limit}
    return [load_task(name, train=train, test=test, **reading) for name in ([task] if isinstance(task, str) else task)]


def as_tasks(tasks: "Task | Sequence[Task] | StrPath", limit: int | None) -> "list[Task]":
    from headwise.corpora.tasks import Task, load_tasks

    if isinstance(tasks, str | os.PathLike):
        return load_tasks(tasks, limit=limit)
    listed = list(tasks) if isinstance(tasks, Iterable) else [tasks]
    if not listed or not all(isinstance(task, Task) for task in listed):
        raise HeadwiseError("Give one or more tasks from load_task, or the path of a TOML file that names them.")
    names = [task.name for task in listed]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise HeadwiseError(f"The task {repeated[0]!r} is given twice. Give each task its own name.")
    return [task.first(limit) for task in listed]


def without_copies(task: "Task", copies: "Copies") -> "Task":
    from headwise.studies.layers.folds import with_items

    distinct = {role: copies.once(with_items(corpus), _with_all_targets) for role, corpus in task.splits.items()}
    return task.with_splits(copies.apart(distinct, f" of {task.name}"))


def require_something_to_learn(task: "Task") -> None:
    from headwise.studies.layers.folds import require_enough_items

    corpus = task.test if task.train is None else task.train
    if len({target.labels for example in corpus.sentences for target in example.targets}) < 2:
        raise HeadwiseError(f"Every training target of {task.name!r} has the same label: there is nothing to learn.")
    require_enough_items(task)


def _with_all_targets(copies: "Sequence[Example]") -> "Example":
    """A corpus may give a sentence once for each of its targets. Spans that come again keep their first labels."""
    targets = list(copies[0].targets)
    for copy in copies[1:]:
        known = {target.spans for target in targets}
        targets += [target for target in copy.targets if target.spans not in known]
    return replace(copies[0], targets=tuple(targets))


def readable(task: "Task", stores: "dict[str, Store]", run: Run) -> "Task":
    """The task without the sentences that the model could not read."""
    corpora = {role: corpus.without(stores[role].refused) for role, corpus in task.splits.items()}
    for role, corpus in corpora.items():
        run.used(role, corpus, stores[role].tally, task=task.name)
    return task.with_splits(corpora)
