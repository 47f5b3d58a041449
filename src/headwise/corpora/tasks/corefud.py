"""Mentions from `Entity=` in CoNLL-U's MISC column, as GUM and the other CorefUD treebanks write them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

from headwise.corpora.corpus import Sentence, Skipped
from headwise.corpora.io.limits import MAX_MENTIONS
from headwise.corpora.spans import Example, Span, Target
from headwise.corpora.treebanks.conllu import Block, WordLine, parse_blocks, read_blocks
from headwise.corpora.treebanks.spacing import read_tokens
from headwise.errors import FileError, quote

_BRACKET = re.compile(r"(\()?([^()]+)(\))?")
_PART = re.compile(r"\[([0-9]+)/[0-9]+\]$")  # `e5[1/2]` is the first of a discontinuous mention's two parts


@dataclass(frozen=True, slots=True)
class Mention:
    entity: str
    """Unique in its document."""
    type: str
    """Empty where the treebank gives none."""
    span: Span | None
    """None where the mention is not one run of words: it is discontinuous, or has only empty nodes."""


@dataclass(frozen=True, slots=True)
class Mentions(Sentence):
    mentions: tuple[Mention, ...]

    def with_targets(self, targets: Iterable[Target]) -> Example:
        return Example(self.id, self.path, self.line, self.words, tuple(targets), tokens=self.tokens)


@dataclass(frozen=True, slots=True)
class _Header:
    document: int
    fields: tuple[str, ...]
    """The names in the `# global.Entity` line that is in force."""


def read_documents(files: Sequence[Path], encoding: str | None) -> Iterator[list[Mentions | Skipped]]:
    """The sentences of each document. A document begins with a file, or at `# newdoc`."""
    for path in files:
        # Headers get a pass of their own, because a sentence that is skipped may carry one.
        headers = dict(_headers(path, encoding))
        sentences = zip(headers.values(), parse_blocks([path], encoding, partial(_parse, headers)), strict=True)
        for _, document in groupby(sentences, lambda pair: pair[0].document):
            yield [sentence for _, sentence in document]


def _headers(path: Path, encoding: str | None) -> Iterator[tuple[int, _Header]]:
    document = 0
    fields: tuple[str, ...] = ()
    for block in read_blocks(path, encoding):
        document += any(key.startswith("newdoc") for key in block.comments)
        if declared := block.comments.get("global.Entity"):
            fields = tuple(declared.split("-"))
        yield block.line, _Header(document, fields)


def _parse(headers: Mapping[int, _Header], block: Block, words: list[WordLine]) -> Mentions:
    block.require("MISC")
    mentions = []
    unclosed: defaultdict[str, list[tuple[int, str, int]]] = defaultdict(list)
    word_lines = {word.line for word in words}
    end = 0
    for row in words if len(words) == len(block.lines) else block.rows():
        start, end = end, end + (row.line in word_lines)  # an empty node has no width
        for opens, text, closes in _brackets(block, row):
            key = text
            if opens:
                key, entity_type = _key_and_type(block, row, headers[block.line].fields, text)
                unclosed[key].append((start, entity_type, row.line))
            if closes:
                if not unclosed[key]:
                    cause = f"a mention of {quote(key)} is closed, but none is open in this sentence"
                    raise FileError(block.path, row.line, cause)
                first, entity_type, _ = unclosed[key].pop()
                if (part := _PART.search(key)) is None:
                    mentions.append(Mention(key, entity_type, (first, end) if first < end else None))
                elif part[1] == "1":
                    mentions.append(Mention(key[: part.start()], entity_type, None))
    for key, opened in unclosed.items():
        if opened:
            raise FileError(block.path, opened[0][2], f"a mention of {quote(key)} is not closed in its sentence")
    if len(mentions) > MAX_MENTIONS:
        raise FileError(block.path, block.line, f"the sentence has more than {MAX_MENTIONS} mentions")
    forms = tuple(word.fields["FORM"] for word in words)
    return Mentions(block.id, block.path, block.line, forms, tuple(mentions), tokens=read_tokens(block, words))


def _brackets(block: Block, row: WordLine) -> list[tuple[str, str, str]]:
    """`(1-person(2-place)3)` as its opening, inside and closing, three times over."""
    items = row.fields["MISC"].split("|")
    value = "".join(item.removeprefix("Entity=") for item in items if item.startswith("Entity="))
    brackets: list[tuple[str, str, str]] = _BRACKET.findall(value)
    if "".join(map("".join, brackets)) != value or not all(opens or closes for opens, _, closes in brackets):
        raise FileError(block.path, row.line, f"the brackets of Entity={quote(value)} cannot be read")
    if brackets and "-" in row.fields["ID"]:
        raise FileError(block.path, row.line, "Entity= is on a multiword token, not on one of its words")
    return brackets


def _key_and_type(block: Block, row: WordLine, fields: tuple[str, ...], text: str) -> tuple[str, str]:
    if "eid" not in fields and "GRP" not in fields:
        cause = "no line such as '# global.Entity = eid-etype' says which field of Entity= is the entity's ID"
        raise FileError(block.path, row.line, cause)
    values = dict(zip(fields, text.split("-"), strict=False))
    if not (key := values.get("eid") or values.get("GRP")):
        raise FileError(block.path, row.line, f"the mention {quote(text)} has no entity ID")
    return key, values.get("etype") or values.get("entity", "")
