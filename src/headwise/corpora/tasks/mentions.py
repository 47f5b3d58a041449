"""The two tasks that mentions give: their entity types, and which pairs of them corefer."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, combinations
from pathlib import Path

from headwise.corpora.corpus import Skipped
from headwise.corpora.spans import Span, Target
from headwise.corpora.tasks.corefud import Mentions, read_documents
from headwise.corpora.tasks.targets import Record, by_span

COREFERENT, NOT_COREFERENT = "coreferent", "not coreferent"


def read_entity_types(files: Sequence[Path], encoding: str | None) -> Iterator[Record]:
    for sentence in chain.from_iterable(read_documents(files, encoding)):
        if isinstance(sentence, Skipped):
            yield sentence
        else:
            yield sentence.with_targets(by_span((m.span, m.type) for m in sentence.mentions if m.span and m.type))


def read_coreference(files: Sequence[Path], encoding: str | None) -> Iterator[Record]:
    # A whole document is read before its first sentence is given, so a limit cannot make a singleton.
    for document in read_documents(files, encoding):
        counts = Counter(m.entity for s in document if isinstance(s, Mentions) for m in s.mentions)
        # OntoNotes, on which the task was published, does not annotate singletons.
        repeated = {entity for entity, count in counts.items() if count > 1}
        for sentence in document:
            yield (sentence if isinstance(sentence, Skipped) else sentence.with_targets(_pairs(sentence, repeated)))


def _pairs(sentence: Mentions, entities: Collection[str]) -> Iterator[Target]:
    referents: defaultdict[Span, set[str]] = defaultdict(set)
    for mention in sentence.mentions:
        if mention.span and mention.entity in entities:
            referents[mention.span].add(mention.entity)
    for first, second in combinations(sorted(referents), 2):
        yield Target((first, second), (COREFERENT if referents[first] & referents[second] else NOT_COREFERENT,))
