"""`headwise layers`."""

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from headwise.api.inputs import ModelLike
from headwise.api.result import Result
from headwise.api.run import Run
from headwise.corpora.tasks import Task, load_tasks
from headwise.errors import HeadwiseError, require_at_least
from headwise.paths import StrPath

if TYPE_CHECKING:
    from headwise.models.store import Store


def layers(
    model: ModelLike,
    tasks: Task | Sequence[Task] | StrPath,
    *,
    seeds: int = 1,
    epochs: int | None = None,
    lexical: bool = False,
    rescale: bool | None = None,
    control_task: bool = False,
    code_length: bool = False,
    untrained: bool = False,
    single_layer: bool = False,
    tokenizer: Any = None,
    device: str | None = None,
    limit: int | None = None,
    seed: int = 0,
    out: StrPath | None = None,
) -> Result:
    """At which depth is each linguistic task solved?

    Args:
        tasks: one or more from `load_task`, or the path of a TOML file that names them.
        seeds: train so many times, from `seed` upwards, and average.
        epochs: by default 8, and up to 30 on a small task.
        lexical: layer 0 is the pieces' embeddings without their positions.
        rescale: bring all layers to one typical size before mixing. By default only if they are far apart.
        control_task, code_length, untrained, single_layer: the controls to run.

    The other arguments are those of `heads`.
    """
    run = Run("layers", out, seed)
    seed = int(seed)  # torch takes no NumPy integer for a seed
    asked = {
        "control_task": control_task,
        "code_length": code_length,
        "untrained": untrained,
        "single_layer": single_layer,
    }
    controls = [name for name, wanted in asked.items() if wanted]
    require_at_least("seeds", seeds, 1)
    require_at_least("epochs", epochs, 1)
    chosen = _as_tasks(tasks, limit)
    for task in chosen:
        run.check_splits(task.splits, f" of {task.name}")
        if len({target.labels for example in task.train.sentences for target in example.targets}) < 2:
            raise HeadwiseError(
                f"Every training target of {task.name!r} has the same label: there is nothing to learn."
            )

    with run.timing("pass"):
        source = run.source(model, tokenizer, device, [task.test for task in chosen])
        from headwise.models.states import HiddenStates
        from headwise.models.store import open_stores
        from headwise.studies.layers.study import Plan, is_uneven, study_task
        from headwise.studies.layers.training import Recipe

        sources = [source, source.untrained(seed)] if "untrained" in controls else [source]
        corpora = [(corpus.name, corpus.texts) for task in chosen for corpus in task.splits.values()]
        stores = open_stores(sources, corpora, HiddenStates(lexical))
    first = stores[0][0]
    run.note(*first.model["notes"])
    remaining = [iter(own) for own in stores]
    by_task = [[{role: next(each) for role in task.splits} for each in remaining] for task in chosen]
    chosen = [_readable(task, own[0], run) for task, own in zip(chosen, by_task, strict=True)]
    if rescale is None and is_uneven(first):
        rescale = True
        run.note("The layers' states differ widely in size, so each layer was scaled to one size before mixing.")

    plan = Plan(range(seed, seed + seeds), Recipe(epochs), controls, source.device, bool(rescale))
    with run.timing("probes"):
        found = [study_task(task, plan, *own) for task, own in zip(chosen, by_task, strict=True)]
    tables = {name: pd.concat([each[name] for each in found], ignore_index=True) for name in found[0]}
    settings = {
        "tasks": [task.name for task in chosen],
        "unscored": {task.name: sorted(task.unscored) for task in chosen if task.unscored},
        "controls": controls,
        "seeds": seeds,
        "epochs": epochs,
        "lexical": lexical,
        "rescale": plan.rescale,
        "probe_dtype": plan.dtype,
        "limit": limit,
    }
    return run.finish(first.model, settings, tables)


def _as_tasks(tasks: Task | Sequence[Task] | StrPath, limit: int | None) -> list[Task]:
    if isinstance(tasks, str | os.PathLike):
        return load_tasks(tasks, limit=limit)
    given = list(tasks) if isinstance(tasks, Iterable) else [tasks]
    if not given or not all(isinstance(task, Task) for task in given):
        raise HeadwiseError("Give one or more tasks from load_task, or the path of a TOML file that names them.")
    names = [task.name for task in given]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise HeadwiseError(f"The task {repeated[0]!r} is given twice. Give each task its own name.")
    return [task.first(limit) for task in given]


def _readable(task: Task, stores: "dict[str, Store]", run: Run) -> Task:
    """The task without the sentences that the model could not read."""
    corpora = {role: corpus.without(stores[role].refused) for role, corpus in task.splits.items()}
    for role, corpus in corpora.items():
        run.used(f"{task.name} {role}", corpus, stores[role].unknown_words)
    return Task(task.name, corpora["train"], corpora["test"], corpora.get("dev"), task.unscored)
