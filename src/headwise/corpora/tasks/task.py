"""An edge-probing task: the same kind of target in each split."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

from headwise.corpora.spans import SpanCorpus, Target
from headwise.errors import FileError, HeadwiseError, counted


@dataclass(frozen=True)
class Task:
    name: str
    train: SpanCorpus | None
    """None where `test` is to be cross-validated."""
    test: SpanCorpus
    dev: SpanCorpus | None = None
    unscored: frozenset[str] = frozenset()
    """Labels that are trained on but left out of F1."""
    upos: tuple[str, ...] = ()
    """The parts of speech to which its targets were narrowed, if they were."""

    def __post_init__(self) -> None:
        for split, corpus in self.splits.items():
            if not any(example.targets for example in corpus.sentences):
                raise HeadwiseError(
                    f"The task {self.name!r} has no target in the {counted(len(corpus), 'sentence')} of its {split} "
                    f"split, {corpus.name}. Raise the limit, or give other files."
                )
        n_spans = self.n_spans
        for example in (example for corpus in self.splits.values() for example in corpus.sentences):
            if any(len(target.spans) != n_spans for target in example.targets):
                cause = f"a target here does not have {counted(n_spans, 'span')}, as the task's first target has"
                raise FileError(example.path, example.line, cause, "Give span2 in every target or in none.")

    @property
    def splits(self) -> dict[str, SpanCorpus]:
        """The splits that the task has, by name."""
        by_name = {"train": self.train, "dev": self.dev, "test": self.test}
        return {split: corpus for split, corpus in by_name.items() if corpus is not None}

    @property
    def n_spans(self) -> int:
        """Spans in a target: 1 or 2."""
        return len(next(self._targets()).spans)

    @property
    def multi_label(self) -> bool:
        """Whether some target has no label, or several."""
        return any(len(target.labels) != 1 for target in self._targets())

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels of all splits, sorted."""
        return tuple(sorted({label for target in self._targets() for label in target.labels}))

    def first(self, limit: int | None) -> Self:
        """The task on the first `limit` sentences of each split."""
        return self.with_splits({split: corpus.first(limit) for split, corpus in self.splits.items()})

    def with_splits(self, splits: Mapping[str, SpanCorpus]) -> Self:
        """The same task on these corpora, which are named as in `splits`."""
        return replace(self, train=splits.get("train"), test=splits["test"], dev=splits.get("dev"))

    def _targets(self) -> Iterator[Target]:
        for corpus in self.splits.values():
            for example in corpus.sentences:
                yield from example.targets
