"""A UniMorph lexicon (Batsuren et al. 2022): on each line a lemma, a form and tags such as `V;IND;PRS;3;PL`."""

import re
from collections.abc import Container, Iterator
from functools import lru_cache
from pathlib import Path

from headwise.agreement.words import Cell, fold, parse_tag
from headwise.corpora.text import checksum, read_lines
from headwise.corpora.treebank import Treebank
from headwise.errors import FileError
from headwise.paths import StrPath, as_path

_CLASSES = {"V": "VERB", "AUX": "VERB", "N": "NOUN", "ADJ": "ADJ", "DET": "DET", "ART": "DET", "PRO": "PRON"}
_AS_IN_UD = {
    "Number": {"SG": "Sing", "PL": "Plur", "DU": "Dual"},
    "Person": {"1": "1", "2": "2", "3": "3"},
    "Gender": {"MASC": "Masc", "FEM": "Fem", "NEUT": "Neut"},
    "Case": {
        **{tag: tag.title() for tag in ("NOM", "ACC", "GEN", "DAT", "INS", "VOC", "ERG", "ABS", "ABL", "COM", "LOC")},
        **{"PRT": "Par", "TRANS": "Tra", "FRML": "Ess", "PRIV": "Abe", "ESS": "Loc"},
        **{"IN+ESS": "Ine", "IN+ABL": "Ela", "IN+ALL": "Ill", "AT+ESS": "Ade", "AT+ABL": "Abl", "AT+ALL": "All"},
    },
    "Mood": {"IND": "Ind", "SBJV": "Sub", "IMP": "Imp", "COND": "Cnd"},
    "Tense": {"PRS": "Pres", "PST": "Past", "FUT": "Fut"},
}
_NOT_FINITE = {"NFIN", "V.PTCP", "V.CVB", "V.MSDR"}
_WAY_OUT = "A UniMorph file has a lemma, a form and its tags on each line, with tabs between them."


def find_lexicon(lexicon: StrPath | None) -> Path | None:
    file = None if lexicon is None else as_path(lexicon)
    if file and not file.is_file():
        raise FileError(file, None, "no such file", "Name the UniMorph file itself.")
    return file


def checksums_with(treebank: Treebank, lexicon: Path | None) -> dict[str, str]:
    return {**treebank.checksums, **({str(lexicon): checksum(lexicon)} if lexicon else {})}


def read_lexicon(path: Path, lemmas: Container[str]) -> Iterator[tuple[str, Cell, str]]:
    """The lemma, cell and form of each line with one of these lemmas."""
    is_used = False
    for number, line in read_lines(path):
        if not line.strip():
            continue
        fields = [field.strip() for field in line.split("\t")]
        if len(fields) < 3 or not fields[2]:
            raise FileError(path, number, "this is not a line of a UniMorph lexicon", _WAY_OUT)
        if (lemma := fold(fields[0])) in lemmas and (cell := _cell(fields[2])):
            is_used = True
            yield lemma, cell, fold(fields[1])
    if not is_used:
        cause = "it has no verb, noun, adjective or determiner of the treebank"
        raise FileError(path, None, cause, f"Check that it is of the same language. {_WAY_OUT}")


@lru_cache(maxsize=4096)
def _cell(bundle: str) -> Cell | None:
    """Tags that UD has no name for here stay as they are, so that two forms of one tense and aspect still match."""
    tags = set(re.split("[;|]", bundle))
    word_class = next((name for tag, name in _CLASSES.items() if tag in tags), None)
    if word_class is None:
        return None
    features = ["VerbForm=Fin"] if word_class == "VERB" and tags.isdisjoint(_NOT_FINITE) else []
    for feature, names in _AS_IN_UD.items():
        choices = {tag: [tag] if tag in names else re.split("[+/]", tag) for tag in tags}  # MASC+FEM
        known = {tag: parts for tag, parts in choices.items() if all(part in names for part in parts)}
        if known:
            features.append(f"{feature}={','.join(sorted(names[part] for parts in known.values() for part in parts))}")
            tags -= known.keys()
    return parse_tag("|".join([word_class, *features, *(f"{tag}=Yes" for tag in tags)]))
