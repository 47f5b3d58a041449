"""Grammars and annotations that differ from those of Spanish."""

import pytest

from headwise import agreement_pairs
from headwise.agreement.spelling import written_like
from headwise.agreement.words import fold
from tests.agreement.invented import STEMS, bad, finite, line, violations


def two_numbers(singular, plural, case="Nom"):
    """Each noun with a verb that is given as `form lemma UPOS features`."""
    return "".join(
        line(f"{stem}{ending} {stem} NOUN Case={case}|Number={number} 2 nsubj", f"{verb} 0 root")
        for stem in STEMS
        for ending, number, verb in [("", "Sing", singular), ("k", "Plur", plural)]
    )


@pytest.mark.parametrize(("layer", "case"), [("abs", "Abs"), ("erg", "Erg"), ("subj", "Nom"), ("subj", "Erg")])
def test_a_layered_feature_gives_the_pairs_of_a_plain_one(tmp_path, layer, case):
    features = f"Number[{layer}]={{}}|Person[{layer}]=3|VerbForm=Fin"
    text = two_numbers(f"su su VERB {features.format('Sing')}", f"sute su VERB {features.format('Plur')}", case)
    made = violations(tmp_path, text)
    assert bad(made) == {f"{stem} sute" for stem in STEMS} | {f"{stem}k su" for stem in STEMS}
    assert made.each[0].site.target.cell.values("Number") == {"Sing"}


def test_only_the_subjects_layer_is_changed(tmp_path):
    def verb(form, subject, direct_object):
        return f"{form} ukan VERB Number[abs]={direct_object}|Number[erg]={subject}|VerbForm=Fin"

    text = two_numbers(verb("du", "Sing", "Sing"), verb("dute", "Plur", "Sing"), "Erg")
    text += two_numbers(verb("ditu", "Sing", "Plur"), verb("dituzte", "Plur", "Plur"), "Erg")
    text += line("bak bak NOUN Case=Abs|Number=Sing 2 nsubj", f"{verb('du', 'Sing', 'Sing')} 0 root")
    made = violations(tmp_path, text)
    changes = {(each.site.target.form, each.bad_form) for each in made.each}
    assert changes == {("du", "dute"), ("dute", "du"), ("ditu", "dituzte"), ("dituzte", "ditu")}
    assert made.rules.unusual_subject.sum() == 1


def test_a_participle_is_the_verb_only_where_it_often_stands_alone(tmp_path):
    participles = [
        f"{form} ral VERB Number={number}|VerbForm=Part" for form, number in [("ral", "Sing"), ("rali", "Plur")]
    ]
    tensed = two_numbers(f"su su VERB {finite('Sing')}", f"sute su VERB {finite('Plur')}")
    assert {"bak rali", "bakk ral"} <= bad(violations(tmp_path, tensed + two_numbers(*participles)))
    headlines = "".join(two_numbers(*participles).split("\n\n")[index] + "\n\n" for index in (0, 1))
    assert not {"bak rali", "bakk ral"} & bad(violations(tmp_path, tensed + headlines))


def test_each_feature_is_changed_on_the_verb_that_shows_it(tmp_path):
    """As in Hindi-PUD, both verbs are tagged for gender and person, though each shows only one."""

    def clause(subject, gender, person, name=None):
        participle, auxiliary = {"Masc": "rala", "Fem": "rali"}[gender], {1: "hum", 3: "he"}[person]
        return line(
            f"{subject} Gender={gender}|Number=Sing|Person={person} 2 nsubj",
            f"{participle} ral VERB Gender={gender}|Number=Sing|Person={person} 0 root",
            f"{auxiliary} he AUX Gender={gender}|Number=Sing|Person={person} 2 aux",
            name=name,
        )

    text = 12 * (clause("bak bak NOUN", "Masc", 3) + clause("dol dol NOUN", "Fem", 3))
    text += 6 * clause("me me PRON", "Masc", 1) + clause("fem fem NOUN", "Fem", 3, "feminine")
    # One masculine noun may be a word for men and women alike.
    made = violations(tmp_path, text + clause("gun gun NOUN", "Masc", 3, "masculine"))
    assert bad(made, "feminine") == {"fem rala he", "fem rali hum"}
    assert bad(made, "masculine") == {"gun rala hum"}


def test_a_word_after_a_prefix_is_changed_and_one_in_a_contraction_is_not(tmp_path):
    def joined(token, name):
        words = ["ve ve CCONJ _ 2 cc", f"su su VERB {finite('Sing')} 0 root", "bak bak NOUN Number=Sing 2 nsubj"]
        return line(f"1-2 {token}", *words, name=name)

    text = "".join(
        line(f"{verb} su VERB {finite(number)} 0 root", f"{stem}{ending} {stem} NOUN Number={number} 1 nsubj")
        for stem in STEMS
        for verb, ending, number in [("su", "", "Sing"), ("sute", "k", "Plur")]
    )
    made = violations(tmp_path, text + joined("vesu", "prefix") + joined("vsu", "contraction"))
    assert (bad(made, "prefix"), bad(made, "contraction")) == ({"vesute bak"}, set())


# The plural of the verb is optional, subjects are dropped, and the endings follow the last vowel, as in Turkish.
def like_turkish():
    text = ""
    for index, stem in enumerate(STEMS):
        past, plural = (f"{stem}di", "ler") if index % 2 else (f"{stem}dı", "lar")
        singular_verb, plural_verb = (
            f"{past} {stem} VERB {finite('Sing')}",
            f"{past}{plural} {stem} VERB {finite('Plur')}",
        )
        speaker = f"{past}m {stem} VERB {finite('Sing', 1)}"
        text += 2 * line("taş taş NOUN Number=Sing 2 nsubj", f"{singular_verb} 0 root")
        text += line("taşlar taş NOUN Number=Plur 2 nsubj", f"{plural_verb if index < 16 else singular_verb} 0 root")
        text += line("ben ben PRON Number=Sing|Person=1 2 nsubj", f"{speaker} 0 root")
        text += line("su su NOUN Number=Sing 2 obj", f"{speaker} 0 root")
        text += line("su su NOUN Number=Sing 2 obj", f"{plural_verb} 0 root")
    addressed = line("Ali Ali PROPN _ 3 nsubj", ", , PUNCT _ 3 punct", "var var ADJ _ 0 root")
    converb = line("Ali Ali PROPN _ 2 nsubj", "yokken yok VERB VerbForm=Conv 3 advcl", "var var ADJ _ 0 root")
    determiner = line("bu bu DET _ 2 det", "taş taş NOUN Number=Sing 0 root")
    return text + 20 * addressed + converb + determiner


FELL = f"ıraldı ıral VERB {finite('Sing')} 0 root"
AWAY = "evden ev NOUN Case=Abl 3 obl"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["taş taş NOUN Number=Sing 3 nsubj", AWAY, FELL], {"taş evden ıraldılar", "taş evden ıraldım"}),
        (["taşlar taş NOUN Number=Plur 3 nsubj", AWAY, f"bakdılar bak VERB {finite('Plur')} 0 root"], set()),
        (["annem anne NOUN Number=Sing|Person[psor]=1 3 nsubj", AWAY, FELL], {"annem evden ıraldım"}),
        (["taş taş NOUN Number=Sing 2 nsubj", FELL], set()),
        (["taş taş NOUN Number=Sing 3 nsubj", "akarken ak VERB VerbForm=Conv 3 advcl", FELL], set()),
        (["Ali Ali PROPN Number=Sing 4 nsubj", ", , PUNCT _ 4 punct", "evden ev NOUN Case=Abl 4 obl", FELL], set()),
        (["bu bu PRON Number=Sing|PronType=Dem 3 nsubj", "su su NOUN Number=Sing 3 obj", FELL], set()),
        (
            ["taş taş NOUN Number=Sing 3 nsubj", AWAY, f"GELDİ gel VERB {finite('Sing')} 0 root"],
            {"taş evden GELDİLER", "taş evden GELDİM"},
        ),
        (["taş taş NOUN Number=Sing 3 nsubj", AWAY, f"oldu ol VERB {finite('Sing')} 0 root"], set()),
    ],
    ids=["singular", "plural", "respect", "object", "converb", "address", "determiner", "capitals", "unknown ending"],
)
def test_where_the_plural_is_optional_only_a_sure_violation_makes_a_pair(tmp_path, words, expected):
    made = violations(tmp_path, like_turkish() + line(*words, name="new"))
    assert bad(made, "new") == expected
    number = made.rules.query("feature == 'number'").iloc[0]
    assert number.used
    assert number.share < 0.9


def test_the_two_turkish_letters_i_keep_their_dots():
    assert [written_like("İçti", "içtim"), written_like("Isındı", "ısındım")] == ["İçtim", "Isındım"]
    assert written_like("GELECEK", "geleceğim", dotless_i=True) == "GELECEĞİM"
    assert [fold("Işık"), fold("İKİ"), fold("IRAK", dotless_i=True)] == ["ışık", "iki", "ırak"]
    assert [fold("IRAK"), written_like("IST", "sind"), written_like("Sind", "ist")] == ["irak", "SIND", "Ist"]


@pytest.mark.parametrize(
    ("treebank", "least", "features"),
    [
        ("hindi-pud", 314, {"number", "person", "gender"}),
        ("hebrew-iahltwiki", 250, {"number", "gender"}),
        ("turkish-pud", 50, {"number", "person"}),
    ],
)
def test_real_treebanks_give_pairs_of_subject_and_verb(data, treebank, least, features):
    pairs, _ = agreement_pairs(data / f"ud-{treebank}-r2.16")
    paradigms = [pair.paradigm for pair in pairs.sentences if pair.phenomenon == "subject-verb"]
    assert len(paradigms) >= least
    assert {paradigm.split()[1] for paradigm in paradigms} == features
