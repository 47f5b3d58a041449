"""Lines of text from files as people save them: any line ending, a BOM, gzip, or a folder of files."""

import codecs
import gzip
import hashlib
import io
import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, cast

from headwise.errors import FileError, HeadwiseError
from headwise.paths import StrPath, as_path

MAX_LINE = 1_000_000
MAX_DOCUMENT = 500_000_000

# UTF-32's little-endian mark begins with UTF-16's, so it goes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_ARCHIVES = (b"PK\x03\x04", b"\xfd7zXZ", b"BZh9", b"7z\xbc\xaf", b"\x28\xb5\x2f\xfd")
_UNDECODED = re.compile("[\x00\ud800-\udfff]")
_NAME_THE_ENCODING = "If it is text, name its encoding with --encoding (for example latin-1 or utf-16-le)."


def find_files(paths: StrPath | Sequence[StrPath], suffixes: Sequence[str]) -> list[Path]:
    """Each path itself or, for a folder, its files with one of the suffixes (gzipped too), by name."""
    if isinstance(paths, Sequence) and not isinstance(paths, str):
        return [file for path in paths for file in find_files(path, suffixes)]
    path = as_path(paths)
    if path.is_file():
        return [path]
    if not path.exists():
        raise FileError(path, None, "no such file or folder", "Check the path.")
    if not path.is_dir():
        raise FileError(path, None, "this is a pipe or a device", "Save the text to a file first.")
    found: dict[str, Path] = {}
    for file in sorted(path.iterdir()):
        name = file.name.removesuffix(".gz")
        if file.is_file() and not name.startswith(".") and name.lower().endswith(tuple(suffixes)):
            found.setdefault(name, file)  # a file beside its own gzipped copy counts once
    if not found:
        raise FileError(path, None, f"the folder has no {', '.join(suffixes)} file", "Name the file itself.")
    return list(found.values())


def read_lines(path: Path, encoding: str | None = None) -> Iterator[tuple[int, str]]:
    """Each line with its number from 1, without its ending. A byte-order mark overrides `encoding`."""
    # Files joined end to end carry their marks in the middle.
    return (
        (number, line.removesuffix("\n").removeprefix("\ufeff")) for number, line in _lines(path, encoding, MAX_LINE)
    )


def read_text(path: Path, encoding: str | None = None) -> str:
    """A whole document, such as JSON, which may be one long line."""
    lines, size = [], 0
    for _, line in _lines(path, encoding, MAX_DOCUMENT):
        lines.append(line)
        if (size := size + len(line)) > MAX_DOCUMENT:
            raise FileError(
                path, None, f"it is longer than {MAX_DOCUMENT:,} characters", "Split it into several files."
            )
    return "".join(lines).removeprefix("\ufeff")


def _lines(path: Path, encoding: str | None, longest: int) -> Iterator[tuple[int, str]]:
    number = 0
    try:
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


def identity(path: Path) -> str:
    """The same for every way of naming a file, and for its gzipped copy."""
    return str(path.resolve()).removesuffix(".gz")


def checksum(path: Path) -> str:
    """SHA-256 of the file as it is stored."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _open(path: Path, encoding: str | None) -> io.TextIOWrapper:
    with path.open("rb") as file:
        opener = gzip.open if file.read(2) == b"\x1f\x8b" else open
    with opener(path, "rb") as file:
        start = file.read(8)
    if start.startswith(_ARCHIVES):
        raise FileError(path, None, "this is an archive or a spreadsheet", "Unpack it, or save it as text.")
    encoding = next((name for mark, name in _MARKS if start.startswith(mark)), encoding or "utf-8")
    try:
        "".encode(encoding)
    except LookupError as error:
        raise HeadwiseError(f"--encoding {encoding!r} is unknown. Try latin-1, cp1252 or utf-16.") from error
    # Bad bytes are let through as surrogates so that the error can name their line.
    return io.TextIOWrapper(cast(IO[bytes], opener(path, "rb")), encoding, errors="surrogateescape")
