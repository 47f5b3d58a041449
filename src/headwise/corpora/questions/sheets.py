"""The sheet of cases that a researcher fills in with questions and answers."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from headwise.corpora.cleaning import clean_text
from headwise.corpora.corpus import Corpus, Invalid, Skipped, gather
from headwise.corpora.io.cell_values import spreadsheet_fault
from headwise.corpora.io.delimited import Row, read_rows
from headwise.corpora.io.files import find_files
from headwise.corpora.io.frames import WORKBOOK, has_suffix, read_workbook
from headwise.corpora.io.new_sheet import write_new_sheet
from headwise.corpora.io.text import read_lines, spellings
from headwise.corpora.questions.load import Answer, Question, make_question
from headwise.errors import FileError, HeadwiseError, quote, require_at_least
from headwise.paths import StrPath
from headwise.spreadsheet_escaping import guard, unguard

GROUPS = ("grandparent", "control")
COLUMNS = (
    "match",
    "group",
    "relation",
    "sentence",
    "distance",
    "length",
    "word",
    "governor_word",
    "text",
    "question",
    "answer",
    "source",
)
_NEEDED = ("match", "group", "relation", "text", "question", "answer")
ANSWER_SEPARATOR = " | "


@dataclass(frozen=True)
class Sheet:
    questions: Corpus[Question]
    rows: Mapping[str, Mapping[str, str]]
    """Each question's cells, by its ID."""

    def first(self, limit: int | None) -> "Sheet":
        """The file's first matches, filled in or not."""
        matches = list(dict.fromkeys(row["match"] for row in self.rows.values()))
        later = set(matches[limit:] if limit else ())
        gone = {name for name, row in self.rows.items() if row["match"] in later}
        if not (kept := tuple(question for question in self.questions.sentences if question.id not in gone)):
            raise HeadwiseError(f"None of the first {limit} matches of {self.questions.name} is filled in.")
        skipped = tuple(question for question in self.questions.skipped if question.id not in gone)
        return Sheet(replace(self.questions, sentences=kept, skipped=skipped), self.rows)


def check_new(path: Path) -> None:
    if path.exists():
        raise FileError(path, None, "it exists, and may hold someone's work", "Choose another name for the sheet.")
    if not path.parent.is_dir():
        raise FileError(path, None, "its folder does not exist", "Check the path.")


def write_sheet(rows: Iterable[Mapping[str, object]], path: Path) -> None:
    write_new_sheet(path, [COLUMNS, *([guard(str(row[name])) for name in COLUMNS] for row in rows)])


def load_sheet(
    path: StrPath,
    *,
    encoding: str | None = None,
    skip_invalid: bool = False,
    limit: int | None = None,
    normalize: bool = True,
) -> Sheet:
    """Read a filled-in sheet of cases. A match counts only if both its rows have a question.

    Args:
        path: the sheet that `questions` exported, with its questions filled in.
        limit: read only the first so many matches.
    """
    require_at_least("limit", limit, 1)
    file, *others = find_files(path, (".csv", ".tsv"), WORKBOOK)
    if others:
        raise FileError(file.parent, None, "it holds several tables", "Name the sheet itself.")
    if has_suffix(file, WORKBOOK):
        rows = read_workbook(file, _is_header)
    else:
        rows = read_rows(file, [line for _, line in read_lines(file, encoding, whole=True)], _is_header)
    start = next((index for index, row in enumerate(rows) if _is_header(row)), None)
    if start is None:
        cause = f"no header has the columns {', '.join(_NEEDED)}"
        raise FileError(file, None, cause, "Start from the file that --export-sheet writes.")
    names = [cell.lower() for cell in rows[start].cells]
    cells: dict[str, dict[str, str]] = {}
    matches: dict[str, list[Question | Skipped]] = {}
    for row in rows[start + 1 :]:
        case = dict.fromkeys(COLUMNS, "") | dict(zip(names, map(unguard, row.cells), strict=False))
        case["group"] = case["group"].lower()
        name = f"{case['match']}-{case['group']}"
        fault = "the row has more cells than the header" if any(row.cells[len(names) :]) else ""
        record = Invalid(name, file, row.line, fault) if fault else row_question(case, file, row.line)
        repeated = name in cells and not isinstance(record, Invalid)
        record = (
            Invalid(name, file, row.line, f"match {quote(case['match'])} has this group twice") if repeated else record
        )
        cells.setdefault(name, {column: clean_text(cell) for column, cell in case.items()} if normalize else case)
        matches.setdefault(case["match"], []).append(record)
    records = [record for match in list(matches.values())[:limit] for record in _whole(match)]
    asked = gather(records, [file], skip_invalid=skip_invalid, limit=None, unit=Question.unit, normalize=normalize)
    return Sheet(asked, cells)


def row_question(row: Mapping[str, str], path: Path, line: int) -> Question | Skipped:
    name = f"{row['match']}-{row['group']}"
    if row["group"] not in GROUPS or not row["match"] or not row["relation"]:
        return Invalid(name, path, line, f"a row needs its match, its relation, and the group {' or '.join(GROUPS)}")
    if row["relation"] == "all":
        return Invalid(name, path, line, "a relation cannot be called 'all', which is the name of the total")
    if not row["question"] and not row["answer"]:
        return Skipped(name, path, line, "it has no question yet")
    if not row["question"] or not row["answer"]:
        return Invalid(name, path, line, "it needs both a question and an answer")
    if fault := spreadsheet_fault((row["text"], row["question"], row["answer"])):
        return Invalid(name, path, line, fault)
    answers = []
    for text in row["answer"].split(ANSWER_SEPARATOR):
        # As typed, or else with other spacing: the sentence has a space before each comma. Whole words only.
        patterns = [re.escape(spelling) for spelling in spellings(text.strip())]
        patterns += [r"\s*".join(map(re.escape, spelling)) for spelling in spellings("".join(text.split()))]
        place = next(filter(None, (re.search(rf"(?<!\w){pattern}(?!\w)", row["text"]) for pattern in patterns)), None)
        if not place or not place[0]:
            return Invalid(name, path, line, f"the answer {quote(text)} does not occur in its sentence")
        answers.append(Answer(place[0], place.start()))
    return make_question(name, path, line, row["question"], row["text"], answers, row["relation"])


def _is_header(row: Row) -> bool:
    return set(_NEEDED) <= {cell.lower() for cell in row.cells}


def _whole(match: list[Question | Skipped]) -> Iterator[Question | Skipped]:
    asked = [record for record in match if isinstance(record, Question)]
    for record in match:
        if not isinstance(record, Question):
            yield record
        elif len(asked) != len(GROUPS):
            yield Skipped(record.id, record.path, record.line, "the other row of its match has no question")
        elif asked[0].relation != asked[1].relation:
            yield Invalid(record.id, record.path, record.line, "the two rows of its match differ in relation")
        else:
            yield record
