"""Lines of text from files as people save them: any line ending, a BOM, or gzip."""

import codecs
import hashlib
import io
import re
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO

import webencodings
from xopen import xopen

from headwise.corpora.io.limits import MAX_DOCUMENT_BYTES, MAX_FILE_BYTES, MAX_LINE
from headwise.errors import FileError, HeadwiseError

_UNDECODED = re.compile("[\x00\ud800-\udfff]")
_NAME_THE_ENCODING = (
    "If it is text, name its encoding with --encoding (for example latin-1 or utf-16-le). "
    "An archive has to be unpacked first, and a Parquet file's name has to end in .parquet."
)


def read_lines(path: Path, encoding: str | None = None, *, whole: bool = False) -> Iterator[tuple[int, str]]:
    """Each line with its number from 1, without its ending. A byte-order mark overrides `encoding`.

    `whole`: the reader will hold all the lines at once, so the file has to be smaller.
    """
    lines = _lines(path, encoding, MAX_LINE, MAX_DOCUMENT_BYTES if whole else MAX_FILE_BYTES)
    # Files joined end to end carry their marks in the middle.
    return ((number, line.removesuffix("\n").removeprefix("\ufeff")) for number, line in lines)


def read_text(path: Path, encoding: str | None = None) -> str:
    """A whole document, such as JSON, which may be one long line."""
    text = io.StringIO()
    text.writelines(line for _, line in _lines(path, encoding, MAX_DOCUMENT_BYTES, MAX_DOCUMENT_BYTES))
    return text.getvalue().removeprefix("\ufeff")


def _lines(path: Path, encoding: str | None, longest: int, most_bytes: int) -> Iterator[tuple[int, str]]:
    number = 0
    try:
        if zipfile.is_zipfile(path):
            raise FileError(path, None, "this is an archive or a spreadsheet", "Unpack it, or save it as text.")
        if _is_larger(path, path.stat().st_size, path.stat().st_mtime_ns, most_bytes):
            cause = f"it is larger than {most_bytes / 1e6:,.0f} MB when unpacked"
            raise FileError(path, None, cause, "Check that this is the right file, or split it into several.")
        with _decoded(path, encoding) as text:
            while line := text.readline(longest + 1):
                number += 1
                if _UNDECODED.search(line):
                    raise FileError(path, number, f"this is not {text.encoding} text", _NAME_THE_ENCODING)
                if len(line) > longest:
                    cause = f"the line is longer than {longest:,} characters"
                    raise FileError(path, number, cause, "Check that this is the right file.")
                yield number, line
    except UnicodeError as error:
        raise FileError(path, number + 1, "the text cannot be decoded", _NAME_THE_ENCODING) from error
    except OSError as error:
        raise FileError(path, None, f"it cannot be read ({error.strerror})") from error


def is_encodable(text: str) -> bool:
    """JSON's escapes can spell what no tokenizer or file takes."""
    return not _UNDECODED.search(text)


def nfc(text: str) -> str:
    """In composed Unicode: `é` as one character."""
    return unicodedata.normalize("NFC", text)


def spellings(text: str) -> list[str]:
    """As it is, composed and decomposed. An answer that was typed is composed, even where its context is not."""
    return list(dict.fromkeys([text, nfc(text), unicodedata.normalize("NFD", text)]))


def identity(path: Path) -> str:
    """The same for every way of naming a file, and for its gzipped copy."""
    return str(path.resolve()).removesuffix(".gz")


def checksum(path: Path) -> str:
    """SHA-256 of the file as it is stored."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=64)
def _is_larger(path: Path, size: int, _modified: int, most_bytes: int) -> bool:
    """A compressed file's own record of its size cannot be trusted, so it is unpacked and counted."""
    if size > most_bytes:
        return True
    unpacked_size = 0
    with _unpacked(path) as file:
        while unpacked_size <= most_bytes and (chunk := _read_chunk(file, path)):
            unpacked_size += len(chunk)
    return unpacked_size > most_bytes


def _read_chunk(file: IO[bytes], path: Path) -> bytes:
    try:
        return file.read(1 << 22)
    except Exception as error:  # each decompressor has errors of its own
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        raise FileError(path, None, "the compressed file is damaged or cut short", "Get it again.") from error


@contextmanager
def _unpacked(path: Path) -> Iterator[IO[bytes]]:
    # xopen is not told the name, since a browser may unpack a download and leave it its `.gz`.
    with path.open("rb") as stored, open(stored.fileno(), "rb", closefd=False) as nameless:
        yield xopen(nameless, "rb", threads=0)


@contextmanager
def _decoded(path: Path, encoding: str | None) -> Iterator[io.TextIOWrapper]:
    try:
        "".encode(name := encoding or "utf-8")
    except LookupError as error:
        raise HeadwiseError(f"--encoding {encoding!r} is unknown. Try latin-1, cp1252 or utf-16.") from error
    codec = codecs.lookup(name)
    if not codec.name.startswith("utf-32"):  # whose mark begins like UTF-16's
        with _unpacked(path) as file:
            codec = webencodings.decode(file.read(4), webencodings.Encoding(name, codec))[1].codec_info
    # Bad bytes are let through as surrogates so that the error can name their line.
    with _unpacked(path) as file, io.TextIOWrapper(file, codec.name, errors="surrogateescape") as text:
        yield text
