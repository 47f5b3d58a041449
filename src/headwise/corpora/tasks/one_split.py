"""One split of a task, from its files to a corpus."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from headwise.corpora.corpus import gather
from headwise.corpora.io.text import checksum
from headwise.corpora.spans import SpanCorpus
from headwise.corpora.tasks import columns, jiant, proto_roles, spr2
from headwise.corpora.tasks.formats import Format, find_format
from headwise.corpora.tasks.kinds import KINDS, find_kind, not_built_in
from headwise.corpora.tasks.sources import Paths, TaskFile, files_of, find_sources
from headwise.corpora.tasks.splits import SplitList
from headwise.corpora.tasks.targets import Record
from headwise.corpora.treebanks import conllu
from headwise.errors import FileError, HeadwiseError, counted, require_choice


@dataclass(frozen=True)
class TaskReading:
    """How all the splits of a task are read."""

    kind: str
    text: Paths | None
    split_list: SplitList | None
    encoding: str | None
    skip_invalid: bool
    limit: int | None
    normalize: bool

    def find(self, paths: Paths, split: str) -> list[TaskFile]:
        try:
            sources = find_sources(paths, find_kind(self.kind).suffixes + jiant.SUFFIXES)
        except FileError as error:
            # A folder with none of the task's files is how a misspelt task shows.
            if self.kind not in KINDS and error.path.is_dir():
                raise FileError(error.path, None, error.cause, not_built_in(self.kind)) from error
            raise
        if not sources:
            raise HeadwiseError(f"No file was given for the {split} split.")
        return self.split_list.select(sources, split) if self.split_list else sources

    def has_own_dev(self, sources: Sequence[TaskFile]) -> bool:
        """Whether the files are tables that hold a dev split beside the others."""
        files = files_of(sources)
        is_table = self._is_table(find_format(files, self.encoding))
        return is_table and all(spr2.has_split(file, "dev", self.encoding) for file in files)

    def read(self, sources: Sequence[TaskFile], split: str, name: str | None) -> SpanCorpus:
        files = files_of(sources)
        form = find_format(files, self.encoding)
        if self._is_table(form):
            sources = [TaskFile(source.path, source.part or split) for source in sources]
            corpus = self._read_tables(sources)
        elif not self.split_list and (parted := next((source for source in sources if source.part), None)):
            cause = f"#{parted.part} asks for one split, but no list says which documents it has"
            raise FileError(parted.path, None, cause, "Give the corpus's splits.md as --splits (splits= in a plan).")
        else:
            corpus = self._gather(self._records(files, form), files)
        if not any(example.targets for example in corpus.sentences):
            raise self._no_target(corpus, files, form)
        parts = ", ".join(dict.fromkeys(source.part for source in sources if source.part))
        return replace(corpus, name=(name or corpus.name) + (parts and f" ({parts})"))

    def _is_table(self, form: Format) -> bool:
        return find_kind(self.kind).read is None and form is not Format.JSONL

    def _gather(self, records: Iterator[Record], files: Sequence[Path]) -> SpanCorpus:
        return gather(records, files, skip_invalid=self.skip_invalid, limit=self.limit, normalize=self.normalize)

    def _records(self, files: Sequence[Path], form: Format) -> Iterator[Record]:
        kind = find_kind(self.kind)
        if form is Format.JSONL:
            return jiant.read_jiant(files, self.encoding, kind.jiant_labels)
        if form is not Format.CONLLU and self.kind not in KINDS:
            raise FileError(files[0], None, "this is neither CoNLL-U nor JSONL", not_built_in(self.kind))
        read = kind.read_conllu if form is Format.CONLLU and kind.read_conllu else kind.read
        assert read, "tables are read by _read_tables"
        return read(files, self.encoding)

    def _read_tables(self, sources: Sequence[TaskFile]) -> SpanCorpus:
        if self.text is None:
            raise HeadwiseError(f"The proto-role ratings come without their sentences. {proto_roles.NEEDS_TEXT}")
        ewt = files_of(find_sources(self.text, conllu.SUFFIXES))
        parts = [(source.path, source.part) for source in sources if source.part]
        for _, part in parts:
            require_choice("The split of SPR2", part, spr2.SPLITS)
        texts = {part: proto_roles.find_text(ewt, part) for _, part in parts}
        records = (proto_roles.read_proto_roles(path, part, texts[part], self.encoding) for path, part in parts)
        corpus = self._gather(chain.from_iterable(records), files_of(sources))
        return replace(corpus, checksums={**corpus.checksums, **{str(t): checksum(t) for t in texts.values()}})

    def _no_target(self, corpus: SpanCorpus, files: Sequence[Path], form: Format) -> FileError:
        cause = f"there is no target for {self.kind!r} in the {counted(len(corpus), 'sentence')} read"
        way_out = f"The task needs {'targets' if form is Format.JSONL else find_kind(self.kind).needs}."
        if self.kind not in KINDS and form is Format.CONLLU:
            features = columns.list_features(files, self.encoding)
            if self.kind not in features:
                cause = f"no word has the feature {self.kind!r}"
                way_out = f"{not_built_in(self.kind)} The features here: {', '.join(features) or 'none'}."
                return FileError(files[0], None, cause, way_out)
        if len(corpus) + len(corpus.skipped) == self.limit:
            way_out += " If it comes later in the files, raise the limit."
        return FileError(files[0], None, cause, way_out)
