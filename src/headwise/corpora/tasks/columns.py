"""Tasks that are a column of CoNLL-U: parts of speech, morphological features and dependencies."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from headwise.corpora.spans import Example, Target
from headwise.corpora.tasks.targets import Record, conllu_example, word_span
from headwise.corpora.treebanks.conllu import Block, WordLine, parse_blocks
from headwise.corpora.treebanks.treebank import parse_tree
from headwise.errors import FileError, quote


def read_pos(files: Sequence[Path], encoding: str | None) -> Iterator[Record]:
    return parse_blocks(files, encoding, _parse_pos)


def read_feature(feature: str, files: Sequence[Path], encoding: str | None) -> Iterator[Record]:
    return parse_blocks(files, encoding, partial(_parse_feature, feature))


def read_dependencies(files: Sequence[Path], encoding: str | None) -> Iterator[Record]:
    return parse_blocks(files, encoding, _parse_dependencies)


def list_features(files: Sequence[Path], encoding: str | None) -> list[str]:
    """The features that some word has."""
    sentences = parse_blocks(files, encoding, lambda _, words: {n for word in words for n, _ in _features(word)})
    return sorted({name for names in sentences if isinstance(names, set) for name in names})


def _parse_pos(block: Block, words: list[WordLine]) -> Example:
    block.require("UPOS")
    return _label_words(block, words, (word.fields["UPOS"] for word in words))


def _parse_feature(feature: str, block: Block, words: list[WordLine]) -> Example:
    block.require("FEATS")
    labels = []
    for word in words:
        values = {value for name, value in _features(word) if name == feature}
        if len(values) > 1:
            raise FileError(block.path, word.line, f"the word has the feature {quote(feature)} twice")
        labels.append(values.pop() if values else "_")
    return _label_words(block, words, labels)


def _parse_dependencies(block: Block, words: list[WordLine]) -> Example:
    tree = parse_tree(block, words)
    targets = (
        Target((word_span(index), word_span(governor - 1 if governor else index)), (relation,))
        for index, (governor, relation) in enumerate(zip(tree.governors, tree.relations, strict=True))
        if relation != "_"
    )
    return conllu_example(block, words, targets)


def _label_words(block: Block, words: list[WordLine], labels: Iterable[str]) -> Example:
    """A target for each word whose label is not `_`, which stands for no annotation."""
    targets = []
    for index, label in enumerate(labels):
        if not label:
            raise FileError(block.path, words[index].line, "the word's label is empty")
        if label != "_":
            targets.append(Target((word_span(index),), (label,)))
    return conllu_example(block, words, targets)


def _features(word: WordLine) -> list[tuple[str, str]]:
    items = (item.partition("=") for item in word.fields.get("FEATS", "_").split("|"))
    return [(name.strip(), value.strip()) for name, equals, value in items if equals]
