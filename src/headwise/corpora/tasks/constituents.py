"""Phrases from bracketed trees, as in the Penn Treebank and GUM."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

from headwise.corpora.corpus import Invalid, Skipped
from headwise.corpora.io.limits import MAX_DEPTH, MAX_WORDS, TOO_DEEP, endless_sentence
from headwise.corpora.io.text import read_lines
from headwise.corpora.spans import Example, Span
from headwise.corpora.tasks.sources import document_name
from headwise.corpora.tasks.targets import Record, by_span
from headwise.errors import FileError, counted, quote

SUFFIXES = (".ptb", ".mrg", ".tree", ".trees", ".parse")

_MOST_TOKENS = 20 * MAX_WORDS
_WRAPPERS = ("ROOT", "TOP", "")
_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_ESCAPES |= {"\\/": "/", "\\*": "*"}
_ESCAPE = re.compile("|".join(map(re.escape, _ESCAPES)))
_TOKEN = re.compile(r"[()]|[^() \t]+")
_COMMENT = re.compile(r"\*x\*|# (?! *\))")  # `*x*` frames the Penn Treebank's copyright notice
_FUNCTION_TAGS = re.compile(r"(?<=.)[-=].*")


class _Token(NamedTuple):
    text: str
    line: int
    column: int


@dataclass(slots=True)
class _Node:
    start: int
    label: str = ""
    word: str | None = None
    has_children: bool = False


def read_constituents(files: Sequence[Path], encoding: str | None) -> Iterator[Record]:
    for path in files:
        for number, tokens in enumerate(_split_trees(path, _tokens(path, encoding)), 1):
            name, line = f"{document_name(path)}-{number}", tokens[0].line
            if number == 1 and tokens[0].text != "(":
                cause = f"this is not a file of bracketed trees: it begins {quote(tokens[0].text)}"
                raise FileError(path, line, cause, "A tree looks like (S (NP (PRP It)) (VP (VBZ rains))).")
            try:
                words, phrases = _parse_tree(path, tokens)
            except FileError as error:
                yield Invalid(name, path, error.line or line, error.cause)
                continue
            if words:
                yield Example(name, path, line, tuple(words), by_span(phrases))
            else:
                yield Skipped(name, path, line, "the tree has only traces")


def _tokens(path: Path, encoding: str | None) -> Iterator[_Token]:
    for number, text in read_lines(path, encoding):
        if text.strip() and not _COMMENT.match(text):
            yield from (_Token(match[0], number, match.start()) for match in _TOKEN.finditer(text))


def _split_trees(path: Path, tokens: Iterator[_Token]) -> Iterator[list[_Token]]:
    """Each tree's tokens.

    Counting brackets is not enough: one too few would swallow the trees that follow, and one too many
    would make two trees of one. So where trees have a wrapper, it is the wrapper that starts the next.
    """
    tree: list[_Token] = []
    depth, wrapped, has_closed = 0, False, False
    for token, following in pairwise(chain(tokens, [_Token(")", 0, 0)])):
        if token.text == "(":
            wrapper = following.text == "(" or following.text in _WRAPPERS
            if tree and ((wrapper and has_closed) or (depth <= 0 and (token.column == 0 or not wrapped))):
                yield tree
                tree, depth, has_closed = [], 0, False
            if not tree:
                wrapped = wrapper
            depth += 1
        elif token.text == ")":
            depth, has_closed = depth - 1, True
        tree.append(token)
        if len(tree) > _MOST_TOKENS:
            raise endless_sentence(path, tree[0].line)
    if tree:
        yield tree


def _parse_tree(path: Path, tokens: list[_Token]) -> tuple[list[str], list[tuple[Span, str]]]:
    """The words and the labelled phrases."""
    words: list[str] = []
    phrases: list[tuple[Span, str]] = []
    stack = [_Node(0)]
    for previous, (text, line, _) in pairwise(tokens):
        if not stack:
            raise FileError(path, line, f"{quote(text)} follows the bracket that closes the tree")
        node = stack[-1]
        if text == ")":
            stack.pop()
            if node.word is None and not node.has_children:
                raise FileError(path, line, f"the bracket {quote(f'({node.label})')} needs a tag and a word")
            if node.word is not None and node.label != "-NONE-":
                words.append(_ESCAPE.sub(lambda match: _ESCAPES[match[0]], node.word))
            elif len(words) > node.start and node.label not in _WRAPPERS:
                phrases.append(((node.start, len(words)), _FUNCTION_TAGS.sub("", node.label)))
        elif node.word is not None or (node.has_children and text != "("):
            cause = f"the word {quote(node.word or text)} is not alone in a bracket with its tag"
            raise FileError(path, line, cause)
        elif text == "(":
            node.has_children = True
            stack.append(_Node(len(words)))
            if len(stack) > MAX_DEPTH:
                raise FileError(path, line, TOO_DEEP)
        elif previous.text == "(":
            node.label = text
        else:
            node.word = text
    if stack:
        cause = f"the tree is not closed by line {tokens[-1].line}: it leaves {counted(len(stack), 'bracket')} open"
        raise FileError(path, tokens[0].line, cause)
    return words, phrases
