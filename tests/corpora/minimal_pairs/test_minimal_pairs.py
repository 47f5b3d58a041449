import csv

import pandas as pd
import pytest

from headwise import HeadwiseError
from headwise.corpora.minimal_pairs.export import write_minimal_pairs
from headwise.corpora.minimal_pairs.load import load_minimal_pairs
from tests.corpora.tasks.samples import jsonl, write


def rows(pairs, *names):
    return [tuple(getattr(pair, name) for name in names or ("good", "bad")) for pair in pairs.sentences]


def blimp(paradigm, *subjects):
    fields = {"UID": paradigm, "linguistics_term": "agreement", "pairID": "0"}
    return jsonl(*({"sentence_bad": f"{who} are.", "sentence_good": f"{who} is.", **fields} for who in subjects))


def test_blimp_names_its_paradigm_and_phenomenon(tmp_path):
    pairs = load_minimal_pairs(write(tmp_path / "x.jsonl", blimp("simple", "He")))
    assert rows(pairs, "good", "bad", "paradigm", "phenomenon") == [("He is.", "He are.", "simple", "agreement")]


def test_multiblimp_gives_distance_and_the_attractors_that_mislead(tmp_path):
    text = "sen\tdistance\tattractors\twrong_sen\tnum_attractors\tnum_incongruent_attractors\tphenomenon\tlang\n"
    text += '"Is the ""key"" here?"\t-3\t[{\'id\': 2}]\t"Are the ""key"" here?"\t2\t1\tSV-#\teng\n'
    pairs = load_minimal_pairs(write(tmp_path / "data.tsv", text))
    assert rows(pairs, "good", "paradigm", "distance", "attractors") == [('Is the "key" here?', "eng SV-#", 3, 1)]


def test_turblimp_takes_its_paradigm_from_the_file_and_skips_identical_sentences(tmp_path):
    text = "good_sentence;bad_sentence;phenomenon\nEvet, geldim.;Evet, geldi.;agreement  \nO geldi.;O  geldi.;x\n"
    pairs = load_minimal_pairs(write(tmp_path / "augmented_person.csv", text))
    assert rows(pairs, "good", "paradigm", "phenomenon") == [("Evet, geldim.", "person", "agreement")]
    assert [(pair.line, pair.reason) for pair in pairs.skipped] == [(3, "its two sentences are identical")]


def test_a_missing_line_of_clams_does_not_shift_the_later_pairs(tmp_path):
    path = write(
        tmp_path / "simple.txt", "True\ta is\nTrue\tb is\nFalse\tb are\nFalse\tc are\nTrue\td is\nFalse\td are\n"
    )
    with pytest.raises(HeadwiseError, match="line 1: a pair needs a line with True"):
        load_minimal_pairs(path)
    pairs = load_minimal_pairs(path, skip_invalid=True)
    assert rows(pairs) == [("b is", "b are"), ("d is", "d are")]
    assert [pair.line for pair in pairs.skipped] == [1, 4]


def test_paradigms_of_one_name_in_two_languages_stay_apart(tmp_path):
    for language in "de", "fr":
        write(tmp_path / language / "simple.txt", f"True\t{language} a\nFalse\t{language} b\n")
        write(tmp_path / language / "LICENSE.txt", "Use it freely.")
    assert rows(load_minimal_pairs([tmp_path / "de", tmp_path / "fr"]), "paradigm") == [("de/simple",), ("fr/simple",)]


def test_the_limit_of_a_folder_is_for_each_paradigm(tmp_path):
    write(tmp_path / "a.jsonl", blimp("a", "He", "She", "It"))
    write(tmp_path / "b.jsonl", blimp("b", "Al", "Bo", "Cy"))
    pairs = load_minimal_pairs(tmp_path, limit=2)
    assert rows(pairs, "id", "good") == [("a:1", "He is."), ("a:2", "She is."), ("b:1", "Al is."), ("b:2", "Bo is.")]
    assert (pairs.limit, len(pairs.notes), load_minimal_pairs(tmp_path, limit=3).notes) == (2, 1, ())
    assert len(load_minimal_pairs(tmp_path / "a.jsonl", limit=2)) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("it is,it are\nhe is,he are\n", "says which sentence is the good one"),
        ("sentence1,sentence2\nit is,it are\n", "says which sentence is the good one"),
        ("good,bad,grammatical,ungrammatical\na,b,c,d\n", "could hold the same thing"),
        ("good,bad,Good\na,b,c\n", "two columns are called"),
        ("sentence,good,bad\nit is,1,0\n", "look like labels"),
        ("good,bad\nit is,\n", "line 2: a sentence is empty"),
        ("good,bad,distance\nit is,it are,far\n", "not a whole number"),
        ("good\tbad\nit is\tit\tare\n", "3 cell"),
    ],
)
def test_what_is_unclear_is_refused(tmp_path, text, message):
    with pytest.raises(HeadwiseError, match=message):
        load_minimal_pairs(write(tmp_path / "x.csv", text))


def test_columns_say_which_is_good(tmp_path):
    path = write(tmp_path / "x.csv", "mala,buena,tipo\nyo es,yo soy,persona\n")
    for columns in (["buena", "mala", "tipo"], [2, 1, 3]):
        pairs = load_minimal_pairs(path, columns=columns)
        assert rows(pairs, "good", "bad", "paradigm") == [("yo soy", "yo es", "persona")]
        assert pairs.columns == {"good": "buena", "bad": "mala", "paradigm": "tipo"}
    pairs = load_minimal_pairs(write(path, "yo es,yo soy\ntú es,tú eres\n"), columns=[2, 1])
    assert rows(pairs) == [("yo soy", "yo es"), ("tú eres", "tú es")]
    assert "taken for a pair" in pairs.notes[0]
    for columns in ([1, 1], [1, 5], ["a", "b"], "12"):
        with pytest.raises(HeadwiseError, match="columns="):
            load_minimal_pairs(path, columns=columns)


def test_pairs_from_memory():
    records = [{"bad": "Zoe\u0308 are", "good": "Zoe\u0308 is"}]
    for source in records, pd.DataFrame(records), list(load_minimal_pairs(records).sentences):
        assert rows(load_minimal_pairs(source, normalize=True)) == [("Zoë is", "Zoë are")]


def test_exported_pairs_are_safe_in_a_spreadsheet_and_read_back_as_corrected(tmp_path):
    pairs = load_minimal_pairs(
        [
            {"good": '- Sí, "es"; =1', "bad": '- Sí, "son"; =1', "paradigm": "=a", "distance": 2, "attractors": 0},
            {"good": "'Tis so", "bad": "'Tare so", "paradigm": "b"},
        ]
    )
    path = write_minimal_pairs(pairs, tmp_path / "pairs.csv")
    cells = [cell for row in csv.reader(path.read_text("utf-8-sig").splitlines()) for cell in row]
    assert not any(cell.startswith(("=", "-")) for cell in cells)
    names = "id", "good", "bad", "paradigm", "phenomenon", "distance", "attractors"
    assert rows(load_minimal_pairs(path), *names) == rows(pairs, *names)
    write(path, path.read_text("utf-8").replace("'Tare", "'Tam"))
    for place, message in {path: "it exists", tmp_path / "a.xlsx": "CSV", tmp_path / "no" / "a.csv": "folder"}.items():
        with pytest.raises(HeadwiseError, match=message):
            write_minimal_pairs(pairs, place)
    assert rows(load_minimal_pairs(path))[1] == ("'Tis so", "'Tam so")


@pytest.mark.parametrize(
    ("place", "kept", "identical", "paradigms"),
    [
        ("blimp/data/principle_A_case_2.jsonl.gz", 995, 5, 1),
        ("multiblimp/eng", 770, 0, 2),
        ("multiblimp/tur", 1742, 0, 4),
        ("turblimp/base", 15980, 20, 16),
        ("clams/ru_evalset", 40120, 0, 7),
    ],
)
def test_the_published_counts(data, place, kept, identical, paradigms):
    pairs = load_minimal_pairs(data / place)
    assert (len(pairs), len(pairs.skipped), len(set(rows(pairs, "paradigm")))) == (kept, identical, paradigms)
