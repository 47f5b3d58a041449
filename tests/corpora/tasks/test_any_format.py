import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headwise.errors import FileError, HeadwiseError
from tests.corpora.tasks.samples import SAMPLES, load, read

SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "utf-16": lambda text: text.encode("utf-16"),
    "blank lines": lambda text: "\n \n" + text.replace("\n\n", "\n\n \n\n") + "\n\n",
    "no last newline": str.rstrip,
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "trailing tabs": lambda text: text.replace("\n", "\t\n"),
}
SCRAPS = ["", "\t", "\n", "\n\n", " ", "(", ")", "[", "{", '"', "-", "_", "#", "=", "|", "0", "9", "²", "<e1>", "\0"]
EDITS = st.lists(st.tuples(st.integers(0, 999), st.integers(0, 12), st.sampled_from(SCRAPS)), min_size=1, max_size=3)


@pytest.mark.parametrize("name", SAMPLES)
def test_files_read_the_same_however_they_were_saved(tmp_path, name):
    clean = read(tmp_path, name, SAMPLES[name])
    for way, save in SAVED.items():
        assert read(tmp_path, name, save(SAMPLES[name])) == clean, way


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(
    ("content", "message"), [("\n", "it is empty"), ("Dear reader,\nhello.\n", "line 1: this is not|neither")]
)
def test_an_empty_or_foreign_file_is_called_that(tmp_path, name, content, message):
    with pytest.raises(FileError, match=message):
        load(tmp_path, name, content)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_gives_a_sound_task_or_our_own_error(tmp_path, name):
    @settings(max_examples=40)
    @given(EDITS, st.booleans())
    def check(edits, skip_invalid):
        content = SAMPLES[name]
        for place, length, scrap in edits:
            start = place % len(content)
            content = content[:start] + scrap + content[start + length :]
        try:
            task = load(tmp_path, name, content, skip_invalid=skip_invalid)
        except HeadwiseError:
            return
        for example in task.train.sentences:
            assert all(example.words)
            for target in example.targets:
                assert all(0 <= start < end <= len(example.words) for start, end in target.spans)
                assert all(target.labels)
                assert list(target.labels) == sorted(set(target.labels))

    check()
