"""`headwise finetune`."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from headwise.api.inputs import ModelLike, PairsLike, as_pairs
from headwise.api.result import Result
from headwise.api.run import Run
from headwise.corpora.corpus import Corpus, S
from headwise.corpora.pairs import scored
from headwise.errors import HeadwiseError, require_at_least, require_extra
from headwise.models.checkpoint import Checkpoint
from headwise.models.recipe import Recipe
from headwise.paths import StrPath, as_path
from headwise.stats.splitting import set_aside

if TYPE_CHECKING:
    from headwise.models.finetuning import TrainingSetup, Trial
    from headwise.models.model import Model
    from headwise.models.source import Source
    from headwise.models.task_heads import TaskHead, TaskModel


def finetune_similarity(
    model: ModelLike,
    *,
    train: PairsLike,
    out: StrPath,
    dev: PairsLike | None = None,
    test: PairsLike | None = None,
    learning_rate: float = 3.1e-5,
    epochs: int = 5,
    batch_size: int = 32,
    max_length: int = 128,
    mixed_precision: bool = True,
    search: int | None = None,
    tokenizer: Any = None,
    device: str | None = None,
    limit: int | None = None,
    seed: int = 0,
) -> Result:
    """Train a copy of the model to score how similar two sentences are, by Ledesma et al.'s recipe.

    Args:
        train, dev, test: paths, or what `load_pairs` returns. Without `dev`, a tenth of `train` takes its place.
        out: the folder for the result and the model. transformers loads it, and so does every study.
        max_length: longer pairs are cut to so many pieces, and counted in a note.
        mixed_precision: train in half precision where the hardware gains by it. Scoring is in float32.
        search: try so many learning rates with Optuna, and keep the best on `dev`.

    The other arguments are those of `heads`.
    """
    run = Run("finetune_similarity", out, seed)
    recipe = Recipe("rmsprop", learning_rate, epochs, batch_size, max_length, mixed_precision)
    check_search(search)
    given = {"train": train, "dev": dev, "test": test}
    splits = {role: scored(as_pairs(pairs, limit)) for role, pairs in given.items() if pairs is not None}
    if dev is None:
        splits["train"], splits["dev"] = split_off_dev(splits["train"], seed, lambda pair: pair.id)
    run.check_splits(splits)
    run.check_parts(splits, "sentence", lambda pair: (pair.first, pair.second))

    source = run.source(model, tokenizer, device, ())
    from headwise.models.task_heads import REGRESSION
    from headwise.studies.similarity import regression

    loaded, recipe = prepare(run, source, REGRESSION, recipe, out)
    for role, pairs in splits.items():
        pieces = regression.encode(loaded, pairs, None)
        run.used(role, pairs, loaded.count_unknown(pieces))
        if cut := sum(len(each) > recipe.max_length for each in pieces):
            run.note(f"Cut to {recipe.max_length} pieces: {cut:,} of the {len(pairs):,} {role} pairs.")
    setup = regression.training_setup(source, loaded, splits["train"], splits["dev"], recipe.max_length, int(seed))
    held_out = {role: pairs for role, pairs in splits.items() if role != "train"}

    def score(task_model: "TaskModel") -> dict[str, pd.DataFrame]:
        return regression.score_tables(task_model, held_out, recipe.max_length, seed)

    return train_and_save(run, loaded, REGRESSION, setup, recipe, score, {"search": search, "limit": limit})


def split_off_dev(train: Corpus[S], seed: int, unit: Callable[[S], str]) -> tuple[Corpus[S], Corpus[S]]:
    """Records of the same `unit` stay together."""
    units = list(dict.fromkeys(map(unit, train.sentences)))
    drawn = {units[index] for index in set_aside(np.arange(len(units)), seed)[1]}
    kept, aside = (tuple(each for each in train.sentences if (unit(each) in drawn) == side) for side in (False, True))
    dev = replace(train, name=f"a part of {train.name}", sentences=aside, skipped=())
    return replace(train, sentences=kept, set_aside=len(aside)), dev


def check_search(search: int | None) -> None:
    require_at_least("search", search, 1)
    if search:
        require_extra("optuna", "--search")


def prepare(run: Run, source: "Source", task: "TaskHead", recipe: Recipe, out: StrPath) -> tuple["Model", Recipe]:
    from headwise.models.task_heads import for_training

    folder = source.origin.folder if isinstance(source.origin, Checkpoint) else None
    if folder and folder.resolve() == as_path(out).resolve():
        raise HeadwiseError("--out is the model's own folder, and the model would be lost. Choose another.")
    with run.timing("load"):
        loaded = for_training(source, task, 0).model
    run.note(*loaded.notes)
    run.require_space(sum(parameter.nbytes for parameter in loaded.network.parameters()))
    return loaded, replace(recipe, max_length=min(recipe.max_length, loaded.max_pieces or recipe.max_length))


def train_and_save(
    run: Run,
    loaded: "Model",
    task: "TaskHead",
    setup: "TrainingSetup",
    recipe: Recipe,
    score: Callable[["TaskModel"], dict[str, pd.DataFrame]],
    settings: dict[str, Any],
) -> Result:
    from headwise.models.finetuning import best_of, finetuning
    from headwise.models.source import source_of
    from headwise.models.task_heads import trained

    with ExitStack() as stack:
        with run.timing("training"):
            trials = stack.enter_context(finetuning(setup, recipe, settings["search"]))
        best = best_of(trials)
        with run.timing("scoring"):
            # From the saved files, so that the scores are those of what the user gets.
            tables = score(trained(source_of(best.folder, None, str(loaded.device)), task))
        tables["learning_curve"] = _curve(best)
        if settings["search"]:
            rows = [
                (n, t.recipe.learning_rate, int(t.history[-1]["epoch"]), t.score, t.pruned, t is best)
                for n, t in enumerate(trials, 1)
            ]
            tables["trials"] = pd.DataFrame(
                rows, columns=["trial", "learning_rate", "epochs", "dev_score", "pruned", "chosen"]
            )
        files = {path.name: path for path in sorted(best.folder.iterdir()) if path.is_file()}
        return run.finish(loaded.describe(), asdict(best.recipe) | settings, tables, model_files=files)


def _curve(trial: "Trial") -> pd.DataFrame:
    rows = [
        ("train" if metric == "loss" else "dev", float(row["epoch"]), metric, value)
        for row in trial.history
        for metric, value in row.items()
        if metric != "epoch"
    ]
    return pd.DataFrame(rows, columns=["split", "epoch", "metric", "value"])
