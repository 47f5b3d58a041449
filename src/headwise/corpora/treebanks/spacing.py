"""How CoNLL-U says that a sentence was written: multiword tokens, `SpaceAfter=No` and `SpacesAfter`."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from headwise.corpora.corpus import Token
from headwise.corpora.treebanks.conllu import Block, WordLine

_RANGE = re.compile(r" *([0-9]{1,9})-([0-9]{1,9}) *\t")
_SPACES = re.compile(r"(?:^|\|)SpacesAfter=([^|]+)")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|s)")

_shared_token = lru_cache(maxsize=4096)(Token)
"""Frequent tokens are kept once, to save memory."""


def read_tokens(block: Block, words: Sequence[WordLine]) -> tuple[Token, ...]:
    """Empty if the text is just the words with a space between them. A range that fits no words is passed over."""
    ranges = {}
    for number, text in block.lines if len(block.lines) > len(words) else ():
        if (match := _RANGE.match(text)) and int(match[1]) < int(match[2]) <= len(words):
            row = block.row(number, text)
            if row.fields["FORM"] not in ("", "_"):
                ranges[int(match[1]) - 1] = (int(match[2]), row)
    tokens = []
    start = 0
    while start < len(words):
        end, row = ranges.get(start, (start + 1, words[start]))
        # Some tools mark a multiword token's last word instead of the token.
        misc = f"{row.fields.get('MISC', '')}|{words[end - 1].fields.get('MISC', '')}"
        spaced = "SpaceAfter=No" not in misc.split("|")
        tokens.append(_shared_token(sys.intern(row.fields["FORM"]), start, end, spaced, _space(misc)))
        start = end
    plain = len(tokens) == len(words) and all(token.space_after and token.space == " " for token in tokens)
    return () if plain else tuple(tokens)


def with_tokens(rows: Sequence[Mapping[str, object]], tokens: Sequence[Token]) -> Iterator[Mapping[str, object]]:
    """The words' rows with the ranges and the MISC column from which `read_tokens` gets these tokens."""
    if not tokens:
        yield from rows
    for token in tokens:
        if token.end - token.start == 1:
            yield {**rows[token.start], "MISC": _misc(token)}
        else:
            yield {"ID": f"{token.start + 1}-{token.end}", "FORM": token.form, "MISC": _misc(token)}
            yield from rows[token.start : token.end]


def _space(misc: str) -> str:
    """As `# text` has it, on one line: a tab or a line break is a space."""
    if not (match := _SPACES.search(misc)) or re.search(r"\\[trn]", match[1]):
        return " "
    space = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else " ", match[1])
    return space if space.isspace() and space.splitlines() == [space] else " "


def _misc(token: Token) -> str:
    if not token.space_after:
        return "SpaceAfter=No"
    if token.space == " ":
        return "_"
    return "SpacesAfter=" + "".join("\\s" if blank == " " else f"\\u{ord(blank):04X}" for blank in token.space)
