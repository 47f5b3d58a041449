"""Which rows of a table belong to one item."""

import pandas as pd
import pytest

from headwise import load_contrasts, load_minimal_pairs
from tests.corpora.tasks.samples import jsonl, write

OWLS = [("owl", "barn"), ("judge", "clerk"), ("violin", "piano"), ("ferry", "dock")]
FARMERS = [("farmer", "goat"), ("lamp", "sofa"), ("nurse", "child"), ("bridge", "tower")]


def items(corpus):
    return [record.item for record in corpus.sentences]


def condition(nouns, ending):
    starts = [f"The {subject} by the {attractor}{ending}" for subject, attractor in nouns]
    return "item,good,bad\n" + "".join(f"{n},{start} is old.,{start} are old.\n" for n, start in enumerate(starts, 1))


@pytest.mark.parametrize("title", ["item", "Item", "item_id", "ItemNo", "Item number", "item #", "Ítem"])
def test_the_item_column_as_people_spell_it(tmp_path, title):
    file = write(tmp_path / "a.csv", f"{title},good,bad\n7,He is.,He are.\n07,He was.,He were.\nb,I am.,I is.\n")
    assert items(load_minimal_pairs(file)) == ["7", "7", "b"]
    text = f"context,other_context,answer,other_answer,{title}\nI,He,am,is,3\nWe,She,are,is,3\n"
    assert items(load_contrasts(write(file, text))) == ["3", "3"]
    assert items(load_contrasts(file, columns=[1, 2, 3, 4])) == ["3", "3"]


def test_a_frame_with_a_missing_item_has_floats():
    frame = pd.DataFrame({"good": ["He is.", "I am.", "It is."], "bad": ["He are.", "I is.", "It are."]})
    assert items(load_minimal_pairs(frame)) == ["", "", ""]
    assert items(load_minimal_pairs(frame.assign(item=[1, 1, None]))) == ["1", "1", ""]


def test_an_id_that_restarts_in_each_paradigm_is_no_item(tmp_path):
    rows = [{"sentence_good": f"{who} is.", "sentence_bad": f"{who} are.", "pairID": "0", "id": 0} for who in "AB"]
    assert items(load_minimal_pairs(write(tmp_path / "a.jsonl", jsonl(*rows)))) == ["", ""]


def test_files_of_conditions_share_their_items_and_files_of_experiments_do_not(tmp_path):
    write(tmp_path / "a.csv", condition(OWLS, ""))
    write(tmp_path / "c.csv", condition(OWLS, "s"))
    assert items(load_minimal_pairs(tmp_path)) == [*"1234", *"1234"]
    write(tmp_path / "b.csv", condition(FARMERS, ""))
    pairs = load_minimal_pairs(tmp_path)
    found = items(pairs)
    assert found[:4] == found[8:] and len(set(found)) == 8
    assert "8 items" in pairs.notes[0]
    assert items(load_minimal_pairs(list(pairs.sentences))) == found
