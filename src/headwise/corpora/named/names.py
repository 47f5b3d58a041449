"""`SET:VARIANT@RELEASE/SPLIT`, of which all but the set may be left out."""

import os
import re
from dataclasses import dataclass

from headwise.errors import HeadwiseError, quote

SETS = (
    "ud",
    "gum",
    "uner",
    "up",
    "spr2",
    "stsb",
    "xquad",
    "squad-es",
    "mlqa",
    "blimp",
    "multiblimp",
    "clams",
    "turblimp",
    "syntaxgym",
)
_PARTS = re.compile(r"(\w[\w.-]*)?(?:@r?(\d+(?:\.\d+)*))?(?:/(\w+))?", re.ASCII)


@dataclass(frozen=True)
class Name:
    set: str
    variant: str = ""
    release: str = ""
    split: str = ""

    def __str__(self) -> str:
        return f"{self.set}:{self.variant}{self.release and '@'}{self.release}{self.split and '/'}{self.split}"


def parse_name(typed: object) -> Name | None:
    """None for a path. A file that really has such a name is that file."""
    typed = os.fspath(typed) if isinstance(typed, os.PathLike) else typed
    if not isinstance(typed, str) or os.path.lexists(typed):
        return None
    prefix, colon, rest = typed.strip().partition(":")
    if not colon or prefix.lower() not in SETS:
        return None
    if prefix.lower() == "ud" and "*" in rest:
        raise HeadwiseError(
            f"{quote(typed)} is no single treebank. `headwise atlas` takes patterns, such as ud:*-PUD@2.16/test."
        )
    if not (parts := _PARTS.fullmatch(rest)):
        raise HeadwiseError(f"{quote(typed)} is not a corpus's name. One looks like ud:Spanish-GSD@2.7/dev.")
    variant, release, split = parts.groups("")
    return Name(prefix.lower(), variant, release, split.lower())
