"""A stimulus as a file gives it, and the way from there to the text that a model reads."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import regex

from headwise.corpora.cleaning import Cleaning, clean_text, matching_quotes
from headwise.corpora.marks import split_mark, starred_choice
from headwise.corpora.stimuli.stimulus import Region, Stimulus
from headwise.errors import quote

Join = Literal["written", "spaces", "none"]

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u3001-\u303f\u30fc\uff01-\uff65]"
_SEGMENTED = regex.compile(rf"{_UNSPACED} {_UNSPACED}")
_UNSPACED_CHARACTER = regex.compile(_UNSPACED)
_CLINGS_LEFT = re.compile(r"[,.;:!?…)\]}،؛؟।]+(?!\w)|(?:['’](?:s|re|ve|ll|d|m)|n['’]t)\b|['’]$")
_CLINGS_RIGHT = re.compile(r"(?:[(\[{¿¡]|\b(?:[cdjlmnst]|qu)['’])$", re.IGNORECASE)
_QUOTATION_MARKS = '"“”„«»'
_GAP = re.compile(r"_+|∅")
_MARKED_WORD = re.compile(r"[*∗＊]|\?+[^\W\d]")
"""Further into a sentence, a question mark before a space is punctuation."""
_MILD_MARK = re.compile(r"(?<!\S)[#%?]+[^\W\d]+")
"""Before a word inside a sentence, where it may also be text, as in a hashtag."""


@dataclass(frozen=True)
class Part:
    name: str
    """Empty for text that belongs to no region."""
    number: int
    text: str
    columns: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Draft:
    path: Path
    line: int
    suite: str
    item: str
    condition: str = ""
    levels: Mapping[str, str] = field(default_factory=dict)
    parts: Sequence[Part] = ()
    join: Join = "written"
    columns: Mapping[str, str] = field(default_factory=dict)
    predictions: tuple[str, ...] = ()
    fault: str = ""
    """Why it cannot be used."""

    @property
    def id(self) -> str:
        return f"{self.suite}:{self.item}:{self.condition}"

    @property
    def text(self) -> str:
        return joined([part.text for part in self.parts], self.join)[0]

    def finished(self) -> Stimulus:
        text, starts = joined([part.text for part in self.parts], self.join)
        regions = tuple(
            Region(part.name, part.number, part.text.strip(), start, part.columns)
            for part, start in zip(self.parts, starts, strict=True)
            if part.name
        )
        where = self.id, self.path, self.line, tuple(text.split())
        design = self.suite, self.item, self.condition, self.levels
        return Stimulus(*where, *design, text, regions, self.columns, self.predictions)


def joined(texts: Sequence[str], join: Join) -> tuple[str, list[int]]:
    """The sentence, and where each of the texts starts in it. An empty one adds no space."""
    sentence, starts, typed_space = "", [], False
    is_segmented = any(map(_SEGMENTED.search, texts))
    for text in texts:
        bare = text.strip()
        typed_space = typed_space or text[:1].isspace()
        if bare and sentence:
            spaced = _is_written_apart(sentence, bare, is_segmented) if join == "written" else join == "spaces"
            if spaced or (join == "none" and typed_space):
                sentence += " "
        starts.append(len(sentence))
        sentence += bare
        if bare:
            typed_space = text[-1].isspace()
    return sentence, starts


def _is_written_apart(before: str, after: str, is_segmented: bool) -> bool:
    if _CLINGS_LEFT.match(after) or _CLINGS_RIGHT.search(before[-4:]):
        return False
    in_quotation = sum(map(before.count, _QUOTATION_MARKS)) % 2 == 1
    if in_quotation and (before[-1] in _QUOTATION_MARKS or after[0] in _QUOTATION_MARKS):
        return False
    return is_segmented or not _UNSPACED_CHARACTER.search(before[-1] + after[0])


def cleaned(versions: Sequence[Draft], cleaning: Cleaning) -> list[Draft]:
    """One item's conditions, without what would set them apart for a model but not for a reader."""
    texts = [_clean_parts([part.text for part in draft.parts]) for draft in versions]
    straighten = matching_quotes(["".join(parts) for parts in texts])
    stars = {"".join(parts).count("*") for parts in texts}
    is_marked_throughout = all(any(map(_MILD_MARK.search, parts)) for parts in texts)
    drafts = []
    for draft, parts in zip(versions, texts, strict=True):
        new = [replace(part, text=text.translate(straighten)) for part, text in zip(draft.parts, parts, strict=True)]
        clean = replace(draft, parts=new)
        cleaning.count([draft.text], [clean.text])
        if "*" in clean.text and (len(stars) > 1 or starred_choice(clean.text)) and not draft.fault:
            fault = (
                "the sentence has a * that cannot simply be removed, as in (*that), is/*are or **bold**. Write the "
                "text out, or pass --no-normalize if the sign is part of it"
            )
            clean = replace(clean, fault=fault)
        elif (mark := _MILD_MARK.search(clean.text)) and not is_marked_throughout and not draft.fault:
            fault = (
                f"the sentence has {quote(mark[0])}, and another condition has no such sign. Remove it if it is a "
                "mark of acceptability, or pass --no-normalize if it is part of the text"
            )
            clean = replace(clean, fault=fault)
        drafts.append(clean)
    return drafts


def _clean_parts(texts: Sequence[str]) -> list[str]:
    """Each keeps a space at an end where it had one."""
    parts: list[str] = []
    for text in texts:
        bare = " ".join(clean_text(text).split("\n"))
        opens = not "".join(parts).strip()
        if _GAP.fullmatch(bare) or bare == "*" or (opens and split_mark(f"{bare} X")[1] == "X"):
            bare = ""
        elif opens or _MARKED_WORD.match(bare) or " *" in bare:
            bare = split_mark(bare)[1]
        before, after = (" " if end.isspace() else "" for end in (text[:1], text[-1:]))
        parts.append(before + bare + after)
    return parts
