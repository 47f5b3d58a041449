"""Lines of text from files as people save them: any line ending, a BOM, or gzip."""

import codecs
import gzip
import hashlib
import io
import re
import unicodedata
import zlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import IO, cast

from headwise.corpora.limits import MAX_DOCUMENT_BYTES, MAX_FILE_BYTES, MAX_LINE
from headwise.errors import FileError, HeadwiseError

# UTF-32's little-endian mark begins with UTF-16's, so it goes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_ARCHIVES = (b"PK\x03\x04", b"\xfd7zXZ", b"BZh9", b"7z\xbc\xaf", b"\x28\xb5\x2f\xfd")
_BEST_COMPRESSION = 1032
_UNDECODED = re.compile("[\x00\ud800-\udfff]")
_NAME_THE_ENCODING = "If it is text, name its encoding with --encoding (for example latin-1 or utf-16-le)."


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
        if _is_larger(path, path.stat().st_size, path.stat().st_mtime_ns, most_bytes):
            cause = f"it is larger than {most_bytes / 1e6:,.0f} MB when unpacked"
            raise FileError(path, None, cause, "Check that this is the right file, or split it into several.")
        with _open(path, encoding) as text:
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
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise FileError(path, None, "the gzip file is damaged or cut short", "Get it again.") from error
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
    """gzip's own record of the size cannot be trusted, so a file that could be too large is unpacked and counted."""
    if size > most_bytes or size * _BEST_COMPRESSION <= most_bytes or not _is_gzip(path):
        return size > most_bytes
    with gzip.open(path) as file:
        while file.read(1 << 22) and file.tell() <= most_bytes:
            pass
        return file.tell() > most_bytes


def _is_gzip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def _open(path: Path, encoding: str | None) -> io.TextIOWrapper:
    opener = gzip.open if _is_gzip(path) else open
    with opener(path, "rb") as file:
        start = file.read(8)
    if start.startswith(_ARCHIVES):
        raise FileError(path, None, "this is an archive or a spreadsheet", "Unpack it, or save it as text.")
    if start.startswith(b"PAR1\x15"):
        raise FileError(path, None, "this is Parquet", "Treebanks, pairs and questions are read from NAME.parquet.")
    encoding = next((name for mark, name in _MARKS if start.startswith(mark)), encoding or "utf-8")
    try:
        "".encode(encoding)
    except LookupError as error:
        raise HeadwiseError(f"--encoding {encoding!r} is unknown. Try latin-1, cp1252 or utf-16.") from error
    # Bad bytes are let through as surrogates so that the error can name their line.
    return io.TextIOWrapper(cast(IO[bytes], opener(path, "rb")), encoding, errors="surrogateescape")
