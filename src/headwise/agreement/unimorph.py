"""A UniMorph lexicon (Batsuren et al. 2022): on each line a lemma, a form and tags such as `V;IND;PRS;3;PL`."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from headwise.agreement.marks import respelling, without_marks
from headwise.agreement.words import ParadigmCell, Word, fold, parse_tag
from headwise.corpora.io.text import checksum, read_lines
from headwise.corpora.treebanks.tree import Treebank
from headwise.errors import FileError
from headwise.paths import StrPath, as_path

_CLASSES = {
    **dict.fromkeys(("V", "AUX"), "VERB"),
    **{"N": "NOUN", "ADJ": "ADJ", "DET": "DET", "ART": "DET", "PRO": "PRON", "V.PTCP": "VERB"},
}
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
_NOT_FINITE = {"NFIN", "V.CVB", "V.MSDR"}
_LAYERS = {"NOM": "subj", "ACC": "obj", "PSS": "psor"}
"""The layers that UD does not name after their case."""
_ROLES = {"NO": "NOM", "AC": "ACC", "AB": "ABS", "ER": "ERG", "DA": "DAT"}
_ARGUMENT = re.compile(r"ARG(NO|AC|AB|ER|DA)[MCSGT]??([123]?)(S|P|SG|PL)?")
"""UniMorph 3 writes `ARGNO3S` or `ARGERGPL` where UniMorph 4 has `NOM(3,SG)` and `ERG(PL)`."""
_WAY_OUT = "A UniMorph file has a lemma, a form and its tags on each line, with tabs between them."


def find_lexicon(lexicon: StrPath | None) -> Path | None:
    file = None if lexicon is None else as_path(lexicon)
    if file and not file.is_file():
        raise FileError(file, None, "no such file", "Name the UniMorph file itself.")
    return file


def checksums_with(treebank: Treebank, lexicon: Path | None) -> dict[str, str]:
    return {**treebank.checksums, **({str(lexicon): checksum(lexicon)} if lexicon else {})}


def read_lexicon(path: Path, words: Sequence[Word], dotless_i: bool) -> list[tuple[str, ParadigmCell, str]]:
    """The lemma, cell and form of each line with a lemma of these words, in their spelling."""
    lemmas = {word.lemma for word in words}
    listed = list(_entries(path, {without_marks(lemma) for lemma in lemmas}, dotless_i))
    respell = respelling(
        listed={text for lemma, _, form in listed for text in (lemma, form)},
        written=lemmas | {word.folded for word in words},
    )
    entries = [(respell(lemma), cell, respell(form)) for lemma, cell, form in listed if respell(lemma) in lemmas]
    if not entries:
        cause = "it has no verb, noun, adjective or determiner of the treebank"
        raise FileError(path, None, cause, f"Check that it is of the same language. {_WAY_OUT}")
    return entries


def _entries(path: Path, bare_lemmas: set[str], dotless_i: bool) -> Iterator[tuple[str, ParadigmCell, str]]:
    for number, line in read_lines(path):
        if not line.strip():
            continue
        fields = [field.strip() for field in line.split("\t")]
        if len(fields) < 3 or not fields[2]:
            raise FileError(path, number, "this is not a line of a UniMorph lexicon", _WAY_OUT)
        lemma = fold(fields[0], dotless_i)
        if without_marks(lemma) in bare_lemmas and (cell := _cell(fields[2])):
            yield lemma, cell, fold(fields[1], dotless_i)


@lru_cache(maxsize=4096)
def _cell(bundle: str) -> ParadigmCell | None:
    """Tags that UD has no name for here stay as they are, so that two forms of one tense and aspect still match."""
    groups = _tags_by_group(bundle)
    tags = groups.pop("")
    word_class = next((name for tag, name in _CLASSES.items() if tag in tags), None)
    if word_class is None:
        return None
    features = []
    is_finite = word_class == "VERB" and tags.isdisjoint({*_NOT_FINITE, "V.PTCP"})
    if word_class == "VERB" and tags.isdisjoint(_NOT_FINITE):
        features.append("VerbForm=Fin" if is_finite else "VerbForm=Part")
    for name, inner in groups.items():
        if name == "NOM" and is_finite:
            tags |= inner
        elif name == "PSS" or is_finite:
            features += _as_in_ud(inner, layer=f"[{_LAYERS.get(name, name.lower())}]")
        else:  # `N;ACC(PL)` is a noun in that case, not one that agrees with an object.
            tags |= {name, *inner}
    return parse_tag("|".join([word_class, *features, *_as_in_ud(tags)]))


def _tags_by_group(bundle: str) -> dict[str, set[str]]:
    """`V;PRS;NOM(3,SG)` has the tags 3 and SG in the group NOM, and the others in the group without a name."""
    groups: dict[str, set[str]] = {"": set()}
    open_groups = [""]
    for tag, mark in re.findall(r"([^;,|()\s]*)\s*([;,|()]|$)", bundle):
        if mark == "(":
            open_groups.append(tag)
        elif argument := _ARGUMENT.fullmatch(tag):
            role, person, number = argument.groups("")
            groups.setdefault(_ROLES[role], set()).update(
                filter(None, [person, {"S": "SG", "P": "PL"}.get(number[:1])])
            )
        elif tag:
            groups.setdefault(open_groups[-1], set()).add(tag)
        if mark == ")" and len(open_groups) > 1:
            open_groups.pop()
    return groups


def _as_in_ud(tags: set[str], layer: str = "") -> list[str]:
    features, left = [], set(tags)
    for feature, names in _AS_IN_UD.items():
        choices = {tag: [tag] if tag in names else re.split("[+/]", tag) for tag in left}  # MASC+FEM
        known = {tag: parts for tag, parts in choices.items() if all(part in names for part in parts)}
        if known:
            values = sorted(names[part] for parts in known.values() for part in parts)
            features.append(f"{feature}{layer}={','.join(values)}")
            left -= known.keys()
    return [*features, *(f"{tag}{layer}=Yes" for tag in left)]
