"""Bytes to lines. `test_every_reader.py` has the ways of saving that every reader must take."""

import bz2
import gzip
import lzma
import zipfile

import pytest

from headwise import HeadwiseError
from headwise.corpora.io.text import read_lines
from tests.corpora.tasks.samples import write

TEXT, LINES = "Zoë\r\nsings\r\n", [(1, "Zoë"), (2, "sings")]


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_the_content_says_how_a_file_is_packed_and_a_mark_how_it_is_encoded(tmp_path, pack):
    for name in "a.txt", "a.txt.gz":
        assert list(read_lines(write(tmp_path / name, pack(TEXT.encode("utf-16"))), "latin-1")) == LINES


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_a_damaged_file_is_called_that(tmp_path, pack):
    packed = pack(TEXT.encode() * 50)
    for content in packed[:-12], packed[:14] + b"\xff" * 9 + packed[23:]:
        with pytest.raises(HeadwiseError, match="damaged or cut short"):
            list(read_lines(write(tmp_path / "a", content)))


@pytest.mark.parametrize("encoding", ["utf-32", "utf-16-be", "cp1252", "mac-roman"])
def test_another_encoding_is_read_only_when_it_is_named(tmp_path, encoding):
    path = write(tmp_path / "a", TEXT.encode(encoding))
    with pytest.raises(HeadwiseError, match=r"line 1: .*--encoding"):
        list(read_lines(path))
    assert list(read_lines(path, encoding)) == LINES


def test_a_zip_file_is_not_read_as_text(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.txt", TEXT)
    with pytest.raises(HeadwiseError, match="archive or a spreadsheet"):
        list(read_lines(tmp_path / "a.zip", "latin-1"))
