"""The steps that every fine-tuning takes around its own data and scores."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, replace
from typing import Any

import pandas as pd

from headwise.errors import HeadwiseError
from headwise.models.checkpoints.checkpoint import Checkpoint
from headwise.models.finetuning.recipe import FinetuningRecipe
from headwise.models.finetuning.search import TrainingSetup, TrainingTrial, best_of, finetuning
from headwise.models.loading.model_source import ModelSource, source_of
from headwise.models.loading.task_heads import TaskHead, TaskModel, for_training, trained
from headwise.models.model import Model
from headwise.results.manifest import file_checksum
from headwise.runs.result import Result
from headwise.runs.run import Run


def prepare(run: Run, source: ModelSource, task: TaskHead, recipe: FinetuningRecipe) -> tuple[Model, FinetuningRecipe]:
    folder = source.origin.folder if isinstance(source.origin, Checkpoint) else None
    if folder and run.out and folder.resolve() == run.out.resolve():
        raise HeadwiseError("--out is the model's own folder, and the model would be lost. Choose another.")
    with run.timing("load"):
        loaded = for_training(source, task, 0).model
    run.note(*loaded.notes)
    run.require_space(sum(parameter.nbytes for parameter in loaded.network.parameters()))
    return loaded, replace(recipe, max_length=min(recipe.max_length, loaded.max_pieces or recipe.max_length))


def train_and_save(
    run: Run,
    loaded: Model,
    task: TaskHead,
    setup: TrainingSetup,
    recipe: FinetuningRecipe,
    score: Callable[[TaskModel], dict[str, pd.DataFrame]],
    search: int | None,
    chosen: dict[str, Any],
) -> Result:
    with ExitStack() as stack:
        with run.timing("training"):
            trials = stack.enter_context(finetuning(setup, recipe, search))
        best = best_of(trials)
        with run.timing("scoring"):
            # From the saved files, so that the scores are those of what the user gets.
            tables = score(trained(source_of(best.folder, None, str(loaded.device)), task))
        tables["learning_curve"] = _curve(best)
        if search:
            rows = [
                (n, t.recipe.learning_rate, int(t.history[-1]["epoch"]), t.score, t.pruned, t is best, t.diverged)
                for n, t in enumerate(trials, 1)
            ]
            tables["trials"] = pd.DataFrame(
                rows, columns=["trial", "learning_rate", "epochs", "dev_score", "pruned", "chosen", "diverged"]
            )
        files = {path.name: path for path in sorted(best.folder.iterdir()) if path.is_file()}
        checksums = {name: file_checksum(path) for name, path in files.items()}
        settings = asdict(best.recipe) | chosen
        return run.finish(loaded.describe(), tables, settings, model_files=files, model_checksums=checksums)


def _curve(trial: TrainingTrial) -> pd.DataFrame:
    rows = [
        ("train" if metric == "loss" else "dev", float(row["epoch"]), metric, value)
        for row in trial.history
        for metric, value in row.items()
        if metric != "epoch"
    ]
    return pd.DataFrame(rows, columns=["split", "epoch", "metric", "value"])
