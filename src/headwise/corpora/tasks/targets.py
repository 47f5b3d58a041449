"""The ways of making targets and examples that several formats share."""

import sys
from collections import defaultdict
from collections.abc import Iterable

from headwise.corpora.corpus import Skipped
from headwise.corpora.spans import Example, Span, Target
from headwise.corpora.treebanks.conllu import Block, WordLine
from headwise.corpora.treebanks.spacing import read_tokens

Record = Example | Skipped
"""What a reader yields for each sentence."""


def word_span(index: int) -> Span:
    return (index, index + 1)


def by_span(labelled: Iterable[tuple[Span, str]]) -> tuple[Target, ...]:
    """One target for each span, with all the labels that the span was given."""
    labels: defaultdict[Span, set[str]] = defaultdict(set)
    for span, label in labelled:
        labels[span].add(label)
    return tuple(Target((span,), tuple(sorted(labels[span]))) for span in sorted(labels))


def conllu_example(block: Block, words: list[WordLine], targets: Iterable[Target]) -> Example:
    forms = tuple(word.fields["FORM"] for word in words)
    upos = tuple(sys.intern(word.fields["UPOS"]) for word in words) if "UPOS" in block.columns else ()
    item = {key.casefold(): value for key, value in block.comments.items()}.get("item", "")
    tokens = read_tokens(block, words)
    return Example(block.id, block.path, block.line, forms, tuple(targets), tokens=tokens, upos=upos, item=item)
