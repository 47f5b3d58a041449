"""`headwise check`: what each study can do with a model, and how its tokenizer treats a language."""

from typing import Annotated, Any

from headwise.checking.outcome import Check
from headwise.options import READING, Option, checked
from headwise.runs import arguments as shared
from headwise.runs.inputs import TreebankLike


@checked
def check(
    model: shared.Model,
    text: Annotated[
        "TreebankLike | None",
        Option("A sentence in quotation marks, a text file, or a treebank.", metavar="TEXT_OR_TREEBANK"),
    ] = None,
    *,
    spacing: shared.Spacing = "auto",
    encoding: Annotated[str | None, READING["encoding"]] = None,
    tokenizer: Any = None,
    limit: Annotated[int | None, Option("Use only the first N sentences or lines.", least=1, panel="Input")] = 2000,
) -> Check:
    """What can each study do with this model, and how does its tokenizer treat a language?

    Nothing is saved. A large model, or one that is not downloaded yet, is judged without loading its weights.
    """
    from headwise.checking.sample import read_sample

    sample = None if text is None else read_sample(text, spacing, encoding, limit)
    from headwise.checking.model import describe_model, study_table
    from headwise.checking.tokenization import tokenization
    from headwise.models.capabilities.model_capabilities import survey
    from headwise.runs.plugins.discovery import importable_studies
    from headwise.studies import STUDIES

    every = [*STUDIES.values(), *importable_studies()]
    surveyed = survey(model, tokenizer, {need for study in every for need in study.needs})
    about_model, studies = describe_model(surveyed), study_table(surveyed, every)
    if sample is None:
        return Check(about_model, studies)
    about_text, figures, worst = tokenization(surveyed.tokenizer, surveyed.max_pieces, sample)
    return Check([*about_model, *about_text], studies, figures, worst)
