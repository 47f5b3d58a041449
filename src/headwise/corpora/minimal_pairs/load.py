"""Minimal pairs from BLiMP, MultiBLiMP, CLAMS, TurBLiMP, RuBLiMP, SLING, and users' own tables."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from headwise.corpora.corpus import Skipped
from headwise.corpora.io.frames import PARQUET, WORKBOOK
from headwise.corpora.io.headers import Layout, columns_read
from headwise.corpora.io.origin import CorpusSource, Origin, find_origin
from headwise.corpora.io.tables import read_tables
from headwise.corpora.items import with_items_told_apart
from headwise.corpora.minimal_pairs.columns import FINDER, find_layout
from headwise.corpora.minimal_pairs.pair import IDENTICAL, MinimalPair, MinimalPairs
from headwise.corpora.minimal_pairs.rows import Entry, is_marked, marked_pairs, row_pairs
from headwise.errors import FileError, counted, require_at_least

_NOTICES = ("LICENSE", "LICENCE", "README")


def load_minimal_pairs(
    path: CorpusSource,
    *,
    columns: Sequence[str | int] | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
    limit: int | None = None,
    normalize: bool = True,
) -> MinimalPairs:
    """Read and check minimal pairs. One whose sentences are identical is listed in `skipped`.

    Args:
        path: a CSV, TSV, JSONL, Parquet or Excel file, a CLAMS file, a folder with its subfolders, a glob pattern, a
            name (`blimp:`), or a list of them; or a pandas frame, a Hugging Face dataset, or a list of minimal pairs
            or of dictionaries.
        columns: those of the good sentence, the bad one and, if there is one, the paradigm; by header or by number
            from 1. Needed unless the header says which sentence is the good one.
        limit: read only the first so many pairs; from several files, the first so many of each paradigm.

    The other arguments are those of `load_treebank`.
    """
    require_at_least("limit", limit, 1)
    chosen = FINDER.checked(columns)
    suffixes, otherwise = (".csv", ".tsv", ".jsonl"), (".txt", *PARQUET, *WORKBOOK)
    origin = _without_notices(find_origin(path, MinimalPair, suffixes, otherwise, subfolders=True))
    names = _file_names(origin.files)
    layouts: list[Layout] = []
    seen: Counter[str] = Counter()

    def entries() -> Iterator[Entry]:
        for table in read_tables(origin, encoding, FINDER.is_header):
            if not chosen and is_marked(table):
                yield from marked_pairs(table, names[table.path])
            elif table.rows[table.headed :]:
                layouts.append(find_layout(table, chosen))
                yield from row_pairs(table, layouts[-1], names[table.path])
            else:
                yield from row_pairs(table, None, names[table.path])

    def within_limit() -> Iterator[MinimalPair | Skipped]:
        for paradigm, record in entries():
            seen[paradigm] += 1
            if limit is None or seen[paradigm] <= limit:
                yield record

    by_paradigm = len(origin.files) > 1
    records: Iterable[MinimalPair | Skipped] = (
        map(_unless_identical, origin.records) if origin.records else within_limit()
    )
    pairs = origin.gather(
        records,
        skip_invalid=skip_invalid,
        limit=None if by_paradigm else limit,
        unit=MinimalPair.unit,
        normalize=normalize,
    )
    if by_paradigm and limit is not None and len(pairs) + len(pairs.skipped) > limit:
        pairs = replace(pairs, limit=int(limit))
        if max(seen.values()) > limit:
            pairs = pairs.noting(f"Each paradigm was cut to its first {counted(limit, 'pair')}.")
    pairs = pairs if origin.records else with_items_told_apart(pairs)
    pairs = replace(pairs, columns=columns_read(layouts))
    return pairs.noting(*(note for layout in layouts for note in layout.notes))


def _unless_identical(pair: MinimalPair | Skipped) -> MinimalPair | Skipped:
    is_identical = isinstance(pair, MinimalPair) and pair.good.split() == pair.bad.split()
    return Skipped(pair.id, pair.path, pair.line, IDENTICAL) if is_identical else pair


def _without_notices(origin: Origin) -> Origin:
    """CLAMS's files end in .txt, and so may a licence beside them."""
    files = [file for file in origin.files if not (file.suffix == ".txt" and file.stem.upper() in _NOTICES)]
    if origin.files and not files:
        raise FileError(
            origin.files[0].parent, None, "the folder has no table", "Name the folder that holds the pairs."
        )
    return replace(origin, files=files)


def _file_names(files: Sequence[Path]) -> dict[Path, str]:
    """Without their endings, and with as many folders as tell apart those of one name, such as CLAMS's."""
    stems = {file: Path(file.name.removesuffix(".gz")).stem.removeprefix("augmented_") for file in files}  # TurBLiMP
    full_names = {file: (*file.absolute().parent.parts, stem) for file, stem in stems.items()}
    namesakes = defaultdict(set)
    for file, stem in stems.items():
        namesakes[stem].add(full_names[file])
    names = {}
    for file, stem in stems.items():
        paths = namesakes[stem]
        depth = next(n for n in count(1) if len({parts[-n:] for parts in paths}) == len(paths))
        names[file] = "/".join(full_names[file][-depth:])
    return names
