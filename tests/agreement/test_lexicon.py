"""A UniMorph lexicon, however it writes its tags and its words."""

import unicodedata

import pytest

from headwise.agreement.marks import respelling
from tests.agreement.invented import STEMS, bad, finite, line, violations

BACKGROUND = "".join(
    line(f"{stem}{ending} {stem} NOUN Number={number} 2 nsubj", f"{verb} su VERB {finite(number)} 0 root")
    for stem in STEMS
    for verb, ending, number in [("su", "", "Sing"), ("sute", "k", "Plur")]
)


def with_verb(form, lemma):
    return BACKGROUND + line(
        "bak bak NOUN Number=Sing 2 nsubj", f"{form} {lemma} VERB {finite('Sing')} 0 root", name="new"
    )


@pytest.mark.parametrize(
    "tags",
    [
        "V;PRS;3;{number}",
        "V;PRS;NOM(3,{number})",
        "V;NOM(3;{number});PRS",
        "V;PRS;NOM(3, {number});ACC(1,PL)",
        "V;PRS;ERG(3,{number});ABS(3,SG)",
        "V;PRS;ARGNO3{number[0]}",
        "V;PRS;ARGABS3;ARGABS{number}",
        "V;V.PTCP;PFV;{number}",
        "V.PTCP;PST;{number}",
    ],
)
def test_every_way_to_write_the_tags_gives_the_same_pair(tmp_path, tags):
    lexicon = f"ral\trala\t{tags.format(number='SG')}\nral\trale\t{tags.format(number='PL')}\n"
    made = violations(tmp_path, with_verb("rala", "ral"), lexicon)
    assert bad(made, "new") == {"bak rale"}
    assert not [note for note in made.pairs.notes if "adds no pair" in note]


def test_agreement_with_an_object_is_not_taken_for_that_with_the_subject(tmp_path):
    lexicon = "ral\trala\tV;NOM(3,SG);ACC(3,SG)\nral\tralo\tV;NOM(3,SG);ACC(3,PL)\nral\tralu\tV;NOM(3,PL);ACC(3,PL)\n"
    assert bad(violations(tmp_path, with_verb("rala", "ral"), lexicon), "new") == set()


@pytest.mark.parametrize(("tags", "expected"), [("N;NOM(PL)", set()), ("N;NOM(SG;PSS(1,PL))", {"bak sute"})])
def test_nested_tags_show_whether_a_noun_can_be_plural(tmp_path, tags, expected):
    assert bad(violations(tmp_path, with_verb("su", "su"), f"bak\tbak\t{tags}\n")) & {"bak sute"} == expected


def test_a_participle_that_serves_for_both_numbers_makes_no_pair(tmp_path):
    lexicon = "ral\trala\tV.PTCP;PFV;SG\nral\trale\tV.PTCP;PFV;PL\nral\trale\tV.PTCP;IPFV;SG\n"
    assert bad(violations(tmp_path, with_verb("rala", "ral"), lexicon), "new") == set()


@pytest.mark.parametrize(
    ("listed", "written", "expected"),
    [
        (("по́мнить", "по́мнит", "по́мнят"), ("помнить", "помнит"), "помнят"),
        (("пойти", "пойдёт", "пойду́т"), ("пойти", "пойдет"), "пойдут"),
        (("amō", "amat", "amānt"), ("amo", "amat"), "amant"),
        (("כָּתַב", "כָּתַב", "כָּתְבוּ"), ("כתב", "כתב"), "כתבו"),
        (("nést", "nesl", "nesů"), ("nést", "nesl"), "nesů"),
        ([unicodedata.normalize("NFD", word) for word in ("estar", "está", "están")], ("estar", "está"), "están"),
    ],
    ids=["stress", "stress and a breve", "macrons", "vowel points", "accents that belong", "decomposed"],
)
def test_a_listed_form_is_spelt_as_the_treebank_would(tmp_path, listed, written, expected):
    lemma, singular, plural = listed
    lexicon = f"{lemma}\t{singular}\tV;3;SG\n{lemma}\t{plural}\tV;3;PL\n"
    assert bad(violations(tmp_path, with_verb(written[1], written[0]), lexicon), "new") == {f"bak {expected}"}


def test_an_accent_that_tells_two_listed_forms_apart_stays():
    assert respelling(listed={"hablo", "habló", "comió"}, written={"hablo"})("comió") == "comió"


def test_a_lexicon_that_adds_no_pair_gets_a_note(tmp_path):
    notes = violations(tmp_path, with_verb("rala", "ral"), "su\tsu\tV;3;SG\nsu\tsute\tV;3;PL\n").pairs.notes
    assert notes[0].startswith("The lexicon forms.tsv adds no pair. It lists 2 of the 3 forms that could be changed")
