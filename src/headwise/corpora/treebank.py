"""Dependency trees from CoNLL-U and its kin."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from headwise.corpora import conllu
from headwise.corpora.corpus import Corpus, Sentence, Skipped
from headwise.corpora.frames import PARQUET, frame_records, has_suffix, read_parquet
from headwise.corpora.limits import MAX_DEPTH, TOO_DEEP
from headwise.corpora.origin import CorpusSource, find_origin, in_memory
from headwise.corpora.spacing import read_tokens, with_tokens
from headwise.corpora.text import nfc
from headwise.corpora.tree_tables import table_blocks
from headwise.corpora.unparsed import check_parsed
from headwise.errors import FileError, quote, require_choice

SAMPLES = {"en": "English", "es": "Spanish"}
_SAMPLE_FOLDER = Path(__file__).with_name("samples")


@dataclass(frozen=True, slots=True)
class Tree(Sentence):
    governors: tuple[int, ...]
    """Each word's governor by position, counted from 1; 0 for a root."""
    relations: tuple[str, ...]
    lemmas: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    """Each word's UPOS and features, joined by `|`."""

    def normalized(self) -> Self:
        return replace(Sentence.normalized(self), lemmas=tuple(map(nfc, self.lemmas)))


Treebank = Corpus[Tree]


def load_treebank(
    path: CorpusSource,
    *,
    encoding: str | None = None,
    skip_invalid: bool = False,
    limit: int | None = None,
    normalize: bool = False,
) -> Treebank:
    """Read and check a treebank.

    Args:
        path: a CoNLL-U or CoNLL-X file (gzipped or not), a folder, a glob pattern, a name (`ud:…`), or a list of
            them; a list of trees, headwise's or the `conllu` library's; or a Parquet file, a pandas frame or a
            Hugging Face dataset with the columns tokens, head and deprel.
        encoding: needed only where the text is not UTF-8 and has no byte-order mark.
        skip_invalid: list broken sentences in `skipped` and go on, instead of raising `HeadwiseError`.
        limit: read only the first so many sentences.
        normalize: compose the text's letters and accents (Unicode's NFC).
    """
    if isinstance(path, list | tuple) and path and all(hasattr(tree, "serialize") for tree in path):
        lines = "\n\n".join(tree.serialize().strip("\n") for tree in path).split("\n")
        origin = in_memory("list", lines)
        trees = conllu.parse_each(conllu.split_blocks(origin.files[0], lambda: enumerate(lines, 1)), parse_tree)
    else:
        origin = find_origin(path, Tree, conllu.SUFFIXES, PARQUET)
        if origin.frame is not None:
            trees = _from_table(origin.files[0], origin.frame)
        else:
            trees = iter(origin.records or (tree for file in origin.files for tree in _read(file, encoding)))
    treebank = origin.gather(trees, skip_invalid=skip_invalid, limit=limit, normalize=normalize)
    return treebank.noting(*check_parsed(treebank.sentences))


def _read(path: Path, encoding: str | None) -> Iterator[Tree | Skipped]:
    if has_suffix(path, PARQUET):
        return _from_table(path, read_parquet(path))
    return conllu.parse_blocks([path], encoding, parse_tree)


def _from_table(path: Path, frame: Any) -> Iterator[Tree | Skipped]:
    for block in table_blocks(path, frame_records(frame)):
        yield from [block] if isinstance(block, Skipped) else conllu.parse_each([block], parse_tree)


def load_sample(language: str) -> Treebank:
    """The demo's treebank: model-labelled, and too small for conclusions."""
    require_choice("language", language, SAMPLES)
    sample = load_treebank(_SAMPLE_FOLDER / f"{language}.conllu")
    return replace(sample, name=f"the {SAMPLES[language]} sample")


def is_sample(treebank: Treebank) -> bool:
    return treebank.sentences[0].path.parent == _SAMPLE_FOLDER


def parse_tree(block: conllu.Block, words: list[conllu.Row]) -> Tree:
    block.require("HEAD", "DEPREL")
    if len(words) > 1 and all(word.fields["HEAD"] == "_" for word in words):
        raise FileError(block.path, block.line, "the sentence was never parsed: every governor is '_'")
    governors = []
    for word in words:
        governor = word.fields["HEAD"]
        if not (governor.isascii() and governor.isdigit() and len(governor) < 10):
            raise FileError(block.path, word.line, f"the governor is {quote(governor)}, not a word's number")
        if int(governor) > len(words):
            cause = f"the governor {governor} is out of range: the sentence has {len(words)} word(s)"
            raise FileError(block.path, word.line, cause)
        if not word.fields["DEPREL"]:
            raise FileError(block.path, word.line, "the relation is empty")
        governors.append(int(governor))
    _check_depths(block, words, governors)
    # Equal strings are kept once, to save memory.
    forms, relations, lemmas = (
        tuple(sys.intern(word.fields.get(name, "_")) for word in words) for name in ("FORM", "DEPREL", "LEMMA")
    )
    tags = tuple(sys.intern(f"{word.fields.get('UPOS', '_')}|{word.fields.get('FEATS', '_')}") for word in words)
    tokens = read_tokens(block, words)
    return Tree(block.id, block.path, block.line, forms, tuple(governors), relations, lemmas, tags, tokens=tokens)


def format_tree(tree: Tree) -> str:
    arcs = enumerate(zip(tree.words, tree.governors, tree.relations, strict=True), 1)
    rows = [{"ID": i, "FORM": word, "HEAD": to, "DEPREL": relation} for i, (word, to, relation) in arcs]
    return conllu.format_sentence({"sent_id": tree.id, "text": tree.written[0]}, with_tokens(rows, tree.tokens))


def _check_depths(block: conllu.Block, words: list[conllu.Row], governors: list[int]) -> None:
    depths = {0: 0}
    for position in range(1, len(governors) + 1):
        path: dict[int, None] = {}
        while position not in depths:
            if position in path:
                cause = f"word {position} is on a cycle: its governors never reach the root"
                raise FileError(block.path, words[position - 1].line, cause)
            path[position] = None
            position = governors[position - 1]
        for depth, below in enumerate(reversed(path), depths[position] + 1):
            depths[below] = depth
    if max(depths.values()) > MAX_DEPTH:
        raise FileError(block.path, block.line, TOO_DEEP)


def is_punctuation(relation: str) -> bool:
    return relation.lower() == "punct"
