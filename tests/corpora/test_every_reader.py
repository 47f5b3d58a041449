"""Each way of saving or damaging a file, for each reader of users' files."""

import csv
import gzip
import io
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import headwise
from headwise import HeadwiseError
from headwise.corpora.minimal_pairs.load import load_minimal_pairs
from headwise.corpora.questions.sheets import load_sheet
from headwise.corpora.questions.templates import load_templates
from headwise.corpora.split_list import read_documents
from headwise.corpora.treebanks.dependency_labels import read_parses
from headwise.sweeps.plan import read_plan
from tests import squad
from tests.corpora.stimuli.samples import suite
from tests.corpora.tasks import samples
from tests.corpora.tasks.samples import SAMPLES, TREEBANK, conllu, write

PAIRS = [("Sentence1", "Sentence2", "Score"), ("Zoë, at last", 'a "cat" sat', "2.5"), ("it is", "it was", "4")]
MINIMAL = [("Good", "Bad", "Distance"), ("Zoë, at last, sits", 'Zoë, at "last", sit', "5"), ("it is", "it are", "1")]
CONTRASTS = [
    ("context", "other_context", "answer", "other_answer"),
    ("Zoë, ___", '"We", ___', "is", "are"),
    ("I", "He", "am", "is"),
]
FLAT = {"context": "It was Zoë", "question": "Who?", "answers": {"text": ["Zoë"], "answer_start": [7]}}
SHEET = [
    ("match", "group", "relation", "text", "question", "answer"),
    ("1", "grandparent", "amod", "Zoë , an old owl", "What owl?", "old"),
    ("1", "control", "amod", "a red cat", "What cat?", "red"),
]

STIMULI = [
    ("Item", "Condition", "Subject", "Verb"),
    ("1", "good", 'Zoë, "at last",', "sits."),
    ("1", "bad", 'Zoë, "at last",', "sit."),
]


def table(rows, separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def squad_json(context):
    entries = [squad.entry("1", "Who?", context, context.split()[-1])]
    return json.dumps({"data": [{"paragraphs": entries}]}, indent=1, ensure_ascii=False) + "\n"


def fields(corpus, *names):
    return [tuple(getattr(record, name) for name in names) for record in corpus.sentences]


def task(name):
    def read(path, **options):
        found = samples.read(path.parent / "task", name, path.read_bytes(), **options)
        for text, targets in found:
            for start, end in (part for target in targets for part in target if isinstance(part, tuple)):
                assert 0 <= start < end <= len(text.split(" "))
            assert all(part for target in targets for part in target)
        return found

    return read


def tasks(path):
    for name in "a", "b":
        write(path.with_name(name), TREEBANK)
    return [(each.name, samples.summary(each.train)) for each in headwise.load_tasks(path)]


def trees(path, **options):
    return fields(headwise.load_treebank(path, **options), "words", "governors", "relations")


def pairs(path, **options):
    return fields(headwise.load_pairs(path, **options), "first", "second", "score")


def minimal_pairs(path, **options):
    return fields(load_minimal_pairs(path, **options), "good", "bad", "distance")


def contrasts(path, **options):
    return fields(headwise.load_contrasts(path, **options), "context", "other_context", "answer", "other_answer")


def stimuli(path, **options):
    return fields(headwise.load_stimuli(path, **options), "item", "condition", "text", "regions")


def questions(path, **options):
    return fields(headwise.load_questions(path, **options), "question", "context", "answers")


def sheet(path, **options):
    return fields(load_sheet(path, **options).questions, "question", "context", "answers")


WITH_OPTIONS = {
    "treebank": (TREEBANK, trees),
    **{name: (text, task(name)) for name, text in SAMPLES.items()},
    "csv": (table(PAIRS), pairs),
    "tsv": (table(PAIRS, "\t"), pairs),
    "pairs in JSONL": (samples.jsonl(*(dict(zip(PAIRS[0], row, strict=True)) for row in PAIRS[1:])), pairs),
    "minimal pairs": (table(MINIMAL), minimal_pairs),
    "BLiMP": (samples.jsonl(*2 * [{"sentence_good": "Zoë is", "sentence_bad": "Zoë are"}]), minimal_pairs),
    "CLAMS": ("True\tZoë is\nFalse\tZoë are\nTrue\tit is\nFalse\tit are\n", minimal_pairs),
    "contrasts": (table(CONTRASTS), contrasts),
    "stimuli": (table(STIMULI), stimuli),
    "SyntaxGym": (
        json.dumps(suite({"good": ["Zoë", "is"], "bad": ["Zoë", "are"]}), indent=1, ensure_ascii=False),
        stimuli,
    ),
    "questions": (squad_json("It was Zoë"), questions),
    "flat questions": (samples.jsonl(*2 * [FLAT]), questions),
    "sheet": (table(SHEET), sheet),
}
READERS = WITH_OPTIONS | {
    "parses": (TREEBANK, lambda path: read_parses(path, ["Zoë's owls hoot.", "Hush"])[1]),
    "splits": ("## train\n* Zoë\n\n## test\n* b\n", lambda path: read_documents(path, None)),
    "templates": ('[[templates]]\nrelation = "det"\nquestion = "¿Qué {governor}?"\n', load_templates),
    "task plan": ('[tasks."Zoë"]\nkind = "pos"\ntrain = "a"\ntest = "b"\n', tasks),
    "sweep plan": ('study = "heads"\nmodels = ["m"]\ncorpora = ["Zoë"]\n', lambda path: read_plan(path, {})),
}
SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "blank lines": lambda text: "\n \n" + text.replace("\n\n", "\n\n \n\n") + "\n\n",
    "no last newline": str.rstrip,
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "trailing tabs": lambda text: text.replace("\n", "\t\n"),
}
NOT_ITS_FORMAT = {
    "": "empty|no |not a",
    "Dear reader\nhello\n": "this is n|it has no",
    b"PK\x05\x06" + bytes(18): "archive or a spreadsheet",
    b"\x89PNG\r\n\x1a\n\x00": "not utf-8 text",
    gzip.compress(b"a line\n" * 99)[:-9]: "cut short|this is n",
}
SCRAPS = [*'\t\n ()[]{}",;-_#=|09²\0\\@', "", "\n\n", "<e1>", "null", "[]"]
EDITS = st.lists(st.tuples(st.integers(0, 999), st.integers(0, 12), st.sampled_from(SCRAPS)), min_size=1, max_size=3)


@pytest.mark.parametrize("name", READERS)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, name):
    text, read = READERS[name]
    assert (clean := read(write(tmp_path / "file", text)))
    for way, save in SAVED.items():
        assert read(write(tmp_path / "file", save(text))) == clean, way


@pytest.mark.parametrize("name", READERS)
def test_another_encoding_is_read_when_named_and_never_guessed(tmp_path, name):
    text, read = READERS[name]
    clean, path = read(write(tmp_path / "file", text)), write(tmp_path / "file", text.encode("cp1252"))
    with pytest.raises(HeadwiseError, match=r"line \d+: this is not utf-8 text.*(--encoding|UTF-8)"):
        read(path)
    if name in WITH_OPTIONS and name != "proto-roles":  # whose text stays in UTF-8 here
        assert read(path, encoding="cp1252") == clean


@pytest.mark.parametrize("name", READERS)
def test_what_is_not_its_format_is_called_that(tmp_path, name):
    for content, message in NOT_ITS_FORMAT.items():
        with pytest.raises(HeadwiseError, match=message):
            READERS[name][1](write(tmp_path / "file", content))


@pytest.mark.parametrize(("name", "suffix"), [("treebank", "conllu"), ("csv", "CSV"), ("questions", "json")])
def test_a_folder_is_its_files_and_nothing_else_in_it(tmp_path, name, suffix):
    text, read = READERS[name]
    for file, content in (
        (f"a.{suffix}", text),
        (f"b.{suffix}.gz", SAVED["gzip"](text)),
        ("README", "x"),
        (f"._a.{suffix}", "x"),
    ):
        write(tmp_path / "folder" / file, content)
    assert read(tmp_path / "folder") == 2 * read(tmp_path / "folder" / f"a.{suffix}")


@pytest.mark.parametrize(("rows", "read"), [(PAIRS, pairs), (SHEET, sheet), (MINIMAL, minimal_pairs)])
@pytest.mark.parametrize("separator", ",;\t")
def test_a_table_as_spreadsheets_save_it(tmp_path, rows, read, separator):
    clean, (header, *body) = read(write(tmp_path / "file", table(rows))), rows
    empty = [""] * len(header)
    for way in (
        [[name.upper() for name in header], *body],
        [["My ratings, 2024", *empty[1:]], empty, header, *body],
        [header, body[0], empty, [], body[1], empty],
        [header, *([cell.replace("2.5", "2,5") for cell in row] for row in body)],
        [[*row[::-1], ""] for row in rows],
    ):
        assert read(write(tmp_path / "file", table(way, separator))) == clean, way


@pytest.mark.parametrize("word", ["</script>", "{{x}}", "[bold]", "=1+1", "NA", "null", "_", "#", "[SEP]", "26  000"])
def test_text_stays_text(tmp_path, word):
    path = tmp_path / "file"
    assert trees(write(path, conllu("1 a _ X _ _ 0 root", "2 ? _ X _ _ 1 dep").replace("?", word)))[0][0] == ("a", word)
    word = " ".join(word.split())  # only an annotated word keeps a doubled space
    assert pairs(write(path, table([PAIRS[0], ("a", word, "1")])))[0][1] == word
    assert minimal_pairs(write(path, table([MINIMAL[0], ("a", word, "1")])))[0][1] == word
    assert questions(write(path, squad_json(f"{word} a")))[0][1] == f"{word} a"
    assert sheet(write(path, table(SHEET).replace("What cat?", word)))[1][0] == word


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file_gives_a_result_or_our_own_error(tmp_path, name):
    text, read = READERS[name]

    @settings(max_examples=40)
    @given(EDITS, st.booleans())
    def check(edits, skip_invalid):
        content = text
        for place, length, scrap in edits:
            start = place % (len(content) or 1)
            content = content[:start] + scrap + content[start + length :]
        options = {"skip_invalid": skip_invalid} if name in WITH_OPTIONS else {}
        with suppress(HeadwiseError):
            assert read(write(tmp_path / "file", content), **options)

    check()
