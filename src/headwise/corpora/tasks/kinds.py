"""The built-in tasks: which reader makes each from which files."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from headwise.corpora.tasks import columns, constituents, iob, mentions, relations, roles, spr2
from headwise.corpora.tasks.mentions import COREFERENT, NOT_COREFERENT
from headwise.corpora.tasks.targets import Record
from headwise.corpora.treebanks import conllu

Reader = Callable[[Sequence[Path], str | None], Iterator[Record]]
"""Files and their encoding → a record for each sentence."""


@dataclass(frozen=True)
class Kind:
    needs: str
    """What the files must have, for the message when they do not."""
    read: Reader | None
    """None for proto-roles, whose table has to be joined to a text."""
    suffixes: tuple[str, ...] = conllu.SUFFIXES
    """The files to take from a folder, beside JSONL."""
    read_conllu: Reader | None = None
    """For a task that comes in CoNLL-U as well as in the format of `read`."""
    unscored: frozenset[str] = frozenset()
    jiant_labels: Mapping[str, str] | None = None


KINDS = {
    "pos": Kind("CoNLL-U with tags in the UPOS column", columns.read_pos),
    "constituents": Kind("bracketed trees with phrases", constituents.read_constituents, constituents.SUFFIXES),
    "dependencies": Kind("CoNLL-U with the HEAD and DEPREL columns filled", columns.read_dependencies),
    "entities": Kind(
        "IOB tags other than O, or CoNLL-U with entity types in Entity=",
        iob.read_iob,
        iob.SUFFIXES + conllu.SUFFIXES,
        read_conllu=mentions.read_entity_types,
    ),
    "roles": Kind("Universal Propositions 1.0, with a column of roles for each predicate", roles.read_roles),
    "coreference": Kind(
        "CoNLL-U with Entity=, and two mentions in a sentence that are not singletons",
        mentions.read_coreference,
        unscored=frozenset({NOT_COREFERENT}),
        jiant_labels={"0": NOT_COREFERENT, "1": COREFERENT, NOT_COREFERENT: NOT_COREFERENT, COREFERENT: COREFERENT},
    ),
    "proto-roles": Kind("SPR2's table", None, spr2.SUFFIXES),
    "relations": Kind(
        "SemEval-2010 Task 8", relations.read_relations, relations.SUFFIXES, unscored=frozenset({relations.OTHER})
    ),
}


def find_kind(name: str) -> Kind:
    """A built-in task, or else the morphological feature of that name."""
    return KINDS.get(name) or Kind(f"CoNLL-U with {name}= in FEATS", partial(columns.read_feature, name))


def not_built_in(name: str) -> str:
    return (
        f"{name!r} is not a built-in task ({', '.join(KINDS)}), "
        "so it must be a morphological feature in CoNLL-U, or a task of your own in JSONL."
    )
