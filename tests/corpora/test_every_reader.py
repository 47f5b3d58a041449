"""Each way of saving or damaging a file, for each reader of users' files."""

import gzip
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headwise import HeadwiseError
from tests.corpora.readers import (
    MINIMAL,
    PAIRS,
    READERS,
    SHEET,
    WITH_OPTIONS,
    minimal_pairs,
    pairs,
    questions,
    sheet,
    squad_json,
    table,
    trees,
)
from tests.corpora.tasks.samples import conllu, write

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
