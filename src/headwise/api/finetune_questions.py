"""`headwise finetune questions`."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from headwise.api.finetune import check_search, prepare, split_off_dev, train_and_save
from headwise.api.inputs import ModelLike, QuestionsLike, as_questions
from headwise.api.questions import ask, choose_language, split_contexts
from headwise.api.result import Result
from headwise.api.run import Run, possible_leaks
from headwise.corpora.questions import shared_ids, without_shared
from headwise.models.recipe import Recipe
from headwise.paths import StrPath
from headwise.studies.questions.scores import scores

if TYPE_CHECKING:
    from headwise.models.task_heads import TaskModel


def finetune_questions(
    model: ModelLike,
    *,
    train: QuestionsLike,
    out: StrPath,
    dev: QuestionsLike | None = None,
    test: QuestionsLike | None = None,
    language: str | None = None,
    drop_shared: bool = False,
    learning_rate: float = 5e-5,
    epochs: int = 3,
    batch_size: int = 32,
    max_length: int = 384,
    mixed_precision: bool = True,
    search: int | None = None,
    tokenizer: Any = None,
    device: str | None = None,
    limit: int | None = None,
    seed: int = 0,
) -> Result:
    """Train a copy of the model to find answers in a context, by the recipe of Devlin et al. and the thesis.

    Args:
        train, dev, test: paths, or what `load_questions` returns. `test` is scored before the training and after it.
        language: for the normalisation of answers. By default it is guessed for each of `dev` and `test`.
        drop_shared: leave out of `train` every paragraph that `dev` or `test` has too, if only in translation.
        max_length: the pieces in one window over a context.

    The other arguments are those of `finetune_similarity`.
    """
    run = Run("finetune_questions", out, seed)
    recipe = Recipe("adamw", learning_rate, epochs, batch_size, max_length, mixed_precision)
    check_search(search)
    given = {"train": train, "dev": dev, "test": test}
    splits = {role: as_questions(each, limit) for role, each in given.items() if each is not None}
    for scored, role in possible_leaks(splits):
        if drop_shared:
            splits[role] = without_shared(splits[role], splits[scored])
        elif shared := len(shared_ids(splits[role], splits[scored])):
            run.note(
                f"{shared:,} of the {len(splits[scored]):,} {scored} questions have the ID of a {role} question, "
                "so their scores are too high. --drop-shared leaves those out."
            )
    if dev is None:
        splits["train"], splits["dev"] = split_off_dev(splits["train"], seed, lambda question: question.context)
    run.check_splits(splits)
    run.check_parts(splits, "paragraph", lambda question: [question.context])
    held_out = [role for role in ("dev", "test") if role in splits]
    languages = {role: choose_language(run, language, [q.context for q in splits[role].sentences]) for role in held_out}

    source = run.source(model, tokenizer, device, ())
    from headwise.models.task_heads import ANSWERING
    from headwise.studies.questions import answering

    loaded, recipe = prepare(run, source, ANSWERING, recipe, out)
    asked = {role: ask(run, role, loaded, corpus, recipe.max_length) for role, corpus in splits.items()}
    setup = answering.training_setup(source, asked["train"], asked["dev"], languages["dev"], int(seed))

    def score(task_model: "TaskModel") -> dict[str, pd.DataFrame]:
        answers = {role: answering.answers_table(task_model, asked[role], languages[role]) for role in held_out}
        before = (
            {"test_before": answering.answers_table(setup.start(), asked["test"], languages["test"])}
            if test is not None
            else {}
        )
        together = pd.concat(answers, names=["split"]).reset_index("split")
        return {
            "scores": pd.concat(scores(table, split, seed) for split, table in (answers | before).items()),
            **split_contexts(together),
        }

    settings = {"languages": languages, "drop_shared": drop_shared, "search": search, "limit": limit}
    return train_and_save(run, loaded, ANSWERING, setup, recipe, score, settings)
