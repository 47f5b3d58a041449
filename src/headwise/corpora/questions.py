"""Extractive questions in SQuAD's format: SQuAD 1.1 and 2.0, SQuAD-es, XQuAD, MLQA."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

from headwise.corpora.corpus import Corpus, Invalid, Sentence, gather
from headwise.corpora.files import find_files, full_name
from headwise.corpora.limits import MAX_LINE
from headwise.corpora.text import is_encodable, read_text
from headwise.errors import FileError, quote
from headwise.paths import StrPath


@dataclass(frozen=True, slots=True)
class Answer:
    text: str
    start: int
    """In characters of the context."""


@dataclass(frozen=True, slots=True)
class Question(Sentence):
    """Its `words` are the question's and then, as one, the context. In a JSON file its `line` is 0."""

    unit: ClassVar[str] = "question"
    question: str
    context: str
    answers: tuple[Answer, ...]
    """Empty where the context holds no answer."""
    relation: str = ""

    @property
    def n_words(self) -> int:
        return len(self.question.split()) + len(self.context.split())


Questions = Corpus[Question]


def make_question(
    name: str, path: Path, line: int, question: str, context: str, answers: Sequence[Answer], relation: str
) -> Question:
    return Question(name, path, line, (*question.split(), context), question, context, tuple(answers), relation)


def load_questions(
    path: StrPath | Sequence[StrPath],
    *,
    encoding: str | None = None,
    skip_invalid: bool = False,
    limit: int | None = None,
) -> Questions:
    """Read and check questions in SQuAD's JSON. The arguments are those of `load_treebank`."""
    files = find_files(path, (".json",))
    records = (record for file in files for record in _read(file, encoding))
    return gather(records, files, skip_invalid=skip_invalid, limit=limit, unit=Question.unit, name=full_name(path))


def shared_ids(one: Questions, other: Questions) -> set[str]:
    """Translations of one question keep its ID. SQuAD's are long hashes; short ones may only count the questions."""
    return {q.id for q in one.sentences if len(q.id) >= 16} & {q.id for q in other.sentences}


def without_shared(train: Questions, test: Questions) -> Questions:
    """Without every paragraph that `test` has too, known by its text or by the ID of one of its questions."""
    ids = shared_ids(train, test)
    contexts = {q.context for q in test.sentences} | {q.context for q in train.sentences if q.id in ids}
    reason = f"its paragraph is in {test.name}"
    return train.without({index: reason for index, q in enumerate(train.sentences) if q.context in contexts})


def locate(text: str, context: str, near: int) -> Answer | None:
    """Where the text stands in the context, nearest to the given place."""
    starts = [
        start
        for start in (context.rfind(text, 0, max(0, near) + len(text)), context.find(text, max(0, near)))
        if start >= 0
    ]
    return Answer(text, min(starts, key=lambda start: abs(start - near))) if starts else None


def _read(path: Path, encoding: str | None) -> Iterator[Question | Invalid]:
    if not (text := read_text(path, encoding)).strip():
        return
    way_out = "Give a file in SQuAD's format: data → paragraphs → context and qas."
    try:
        paragraphs = [paragraph for article in json.loads(text)["data"] for paragraph in article["paragraphs"]]
        entries = [(paragraph["context"], dict(entry)) for paragraph in paragraphs for entry in paragraph["qas"]]
    except json.JSONDecodeError as error:
        raise FileError(path, error.lineno, f"this is not one JSON document ({error.msg})", way_out) from error
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        lack = f": it lacks {error}" if isinstance(error, KeyError) else ""
        raise FileError(path, None, f"this is not SQuAD's format{lack}", way_out) from error
    if entries and not any(entry.get("answers") or entry.get("is_impossible") for _, entry in entries):
        raise FileError(path, None, "its answers are withheld", "Give a file that has them.")
    for number, (context, entry) in enumerate(entries, 1):
        name = str(entry.get("id", number))
        try:
            yield replace(_question(path, context, entry), id=name)
        except ValueError as fault:
            yield Invalid(name, path, 0, f"question {quote(name)} {fault}")


def _question(path: Path, context: Any, entry: dict[str, Any]) -> Question:
    question, given = entry.get("question"), entry.get("answers")
    texts = context, question, str(entry.get("id", 1)), str(entry.get("relation") or 1)
    if not all(isinstance(text, str) and text.strip() and is_encodable(text) for text in texts):
        raise ValueError("or its context is missing, empty or not text")
    if len(context) > MAX_LINE:
        raise ValueError(f"has a context of more than {MAX_LINE:,} characters")
    if entry.get("is_impossible") is True:
        given = []
    if not isinstance(given, list) or not all(isinstance(a, dict) and isinstance(a.get("text"), str) for a in given):
        raise ValueError("has no list of answers, each with its text")
    answers = []
    for answer in given:
        # SQuAD-es leaves an answer that it could not translate empty, beside those that it could.
        if text := answer["text"].strip():
            start = answer.get("answer_start")
            if not (found := locate(text, context, start if isinstance(start, int) else 0)):
                raise ValueError(f"has the answer {quote(text)}, which is not in its context")
            answers.append(found)
    if not answers and (given or entry.get("is_impossible") is False):
        raise ValueError("has only empty answers, or none")
    return make_question("", path, 0, str(question).strip(), context, answers, str(entry.get("relation") or ""))
