"""The studies that an atlas runs, and what each says of itself."""

from typing import get_args

from headwise.runs.evidence import AtlasMeasure, AtlasQuestion
from headwise.runs.study import Kind
from headwise.studies import STUDIES

QUESTIONS: dict[str, AtlasQuestion] = {
    study.name: study.module("evidence").QUESTION
    for kind in get_args(Kind)
    for study in STUDIES.values()
    if study.evidence == kind
}
"""By the study's name."""
MEASURES: dict[str, AtlasMeasure] = {m.name: m for question in QUESTIONS.values() for m in question.measures}
MAIN: dict[str, AtlasQuestion] = {question.measures[0].name: question for question in QUESTIONS.values()}
"""By the name of the measure that answers it."""
SPLITTING = "pieces_per_word"
"""The measure that the tokenizer's check gives."""
