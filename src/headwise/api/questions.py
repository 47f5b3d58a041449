"""`headwise questions`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from headwise.api.experiment import Experiment
from headwise.api.inputs import ModelLike, QuestionsLike, TreebankLike, as_questions, as_treebank
from headwise.api.result import Result
from headwise.api.run import Run
from headwise.corpora import sheets
from headwise.corpora.questions import Questions
from headwise.errors import HeadwiseError, require_at_least, require_choice
from headwise.paths import StrPath, as_path
from headwise.stats.bootstrap import ENOUGH_SENTENCES
from headwise.studies.questions import scores
from headwise.studies.questions.metric import LANGUAGES, guess_language

if TYPE_CHECKING:
    from headwise.models.model import Model
    from headwise.studies.questions.answering import Asked


def questions(
    model: ModelLike,
    *,
    data: QuestionsLike | None = None,
    treebank: TreebankLike | None = None,
    sheet: StrPath | sheets.Sheet | None = None,
    language: str | None = None,
    heads: StrPath | Result | None = None,
    relations: Sequence[str] | None = None,
    templates: StrPath | None = None,
    export_sheet: StrPath | None = None,
    max_length: int = 384,
    tokenizer: Any = None,
    device: str | None = None,
    limit: int | None = None,
    seed: int = 0,
    out: StrPath | None = None,
) -> Result:
    """How well does the model answer, and do its heads' syntax errors show in the answers?

    Args:
        model: one with a trained question-answering head.
        data, treebank, sheet: one of them. Questions in SQuAD's format; a treebank to make questions from; or a sheet
            from `export_sheet`, filled in.
        language: for the normalisation of answers, and the templates. By default it is guessed from the text.
        heads: a result of `heads` on the treebank, whose best heads choose the arcs instead of the model's own.
        relations: those to ask about; by default all that have a template.
        templates: a TOML file of one's own.
        export_sheet: a new CSV file for the cases, with and without a question.
        max_length: the pieces in one window over a context.

    The other arguments are those of `heads`.
    """
    run = Run("questions", out, seed)
    require_at_least("max_length", max_length, 16)
    require_at_least("limit", limit, 1)
    if sum(given is not None for given in (data, treebank, sheet)) != 1:
        raise HeadwiseError("Give one of --data, --treebank and --sheet.")
    if treebank is None and (heads or relations or templates or export_sheet):
        raise HeadwiseError("--heads, --relation, --templates and --export-sheet go with --treebank.")
    run.spare(heads)
    if export_sheet and out and as_path(export_sheet).resolve().is_relative_to(as_path(out).resolve()):
        raise HeadwiseError("The sheet cannot be inside --out, which is written whole at the end. Put it beside it.")
    experiment = filled = None
    if treebank is not None:
        trees = as_treebank(treebank, limit)
        language = choose_language(run, language, [" ".join(words) for words in trees.texts])
        experiment = Experiment.of(trees, language, heads, relations, templates, export_sheet)
    else:
        if sheet is not None:
            filled = sheet.first(limit) if isinstance(sheet, sheets.Sheet) else sheets.load_sheet(sheet, limit=limit)
        corpus = filled.questions if filled else as_questions(data or (), limit)
        language = choose_language(run, language, [question.context for question in corpus.sentences])

    with run.timing("load"):
        source = run.source(model, tokenizer, device, ())
        from headwise.models.task_heads import ANSWERING, trained
        from headwise.studies.questions.answering import answers_table

        task_model = trained(source, ANSWERING)
    run.note(*task_model.model.notes)
    max_length = min(max_length, task_model.model.max_pieces or max_length)
    settings = {"language": language, "max_length": max_length, "limit": limit}
    tables: dict[str, pd.DataFrame] = {}
    if experiment:
        with run.timing("cases"):
            filled, tables = experiment.run(run, task_model.model, seed)
        corpus, settings = filled.questions, settings | experiment.settings
    with run.timing("answers"):
        asked = ask(run, "questions", task_model.model, corpus, max_length)
        answers = answers_table(task_model, asked, language)
    tables["scores"] = scores.scores(answers, "all", seed)
    if filled:
        for name in "source", "group", "match":
            answers.insert(1, name, [filled.rows[question][name] for question in answers["id"]])
        tables["group_scores"] = scores.group_scores(answers, seed)
    elif (answers["relation"] != "").any():
        tables["relation_scores"] = scores.relation_scores(answers, seed)
    if filled and ENOUGH_SENTENCES <= len(answers) < 2 * ENOUGH_SENTENCES:  # fewer have a note already
        run.note(f"The intervals are not to be trusted: there are only {len(answers) // 2} matches.")
    return run.finish(
        task_model.model.describe(), settings | {"may_abstain": asked.may_abstain}, tables | split_contexts(answers)
    )


def choose_language(run: Run, language: str | None, texts: Sequence[str]) -> str:
    guessed = guess_language(set(texts))
    if language is None and guessed == "other":
        known = ", ".join(name for name in LANGUAGES if name != "other")
        run.note(
            f"The text is not recognised as one of {known}, so articles count as words in its answers. "
            "If it is one of them, name it with --language."
        )
    elif language is not None:
        require_choice("language", language, LANGUAGES)
        if guessed not in (language, "other"):
            run.note(f"The language is given as {language}, and the text looks like {guessed}.")
    return language or guessed


def ask(run: Run, role: str, model: "Model", corpus: Questions, max_length: int) -> "Asked":
    from headwise.studies.questions.answering import Asked

    asked = Asked.of(model, corpus, max_length)
    run.used(role, corpus, model.count_unknown([window.pieces for window in asked.windows]))
    contexts = len({question.context for question in corpus.sentences})
    if role.endswith(("test", "questions")) and contexts < ENOUGH_SENTENCES <= len(corpus):
        run.note(
            f"The intervals are not to be trusted: the questions of {corpus.name} have only {contexts} context(s)."
        )
    if asked.cut:
        run.note(f"{asked.cut:,} question(s) of {corpus.name} were cut, to leave half of each window to the context.")
    return asked


def split_contexts(answers: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Each context stands once, under a number."""
    numbers, texts = pd.factorize(answers["context"])
    contexts = pd.DataFrame({"context": np.arange(1, len(texts) + 1), "text": texts})
    return {"answers": answers.assign(context=numbers + 1), "contexts": contexts}
