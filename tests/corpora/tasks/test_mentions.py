import pytest

from headwise.errors import FileError
from tests.corpora.tasks.samples import DECLARATION, DOCUMENT, TREEBANK, conllu, load, mentions, read, summary

YES, NO = "coreferent", "not coreferent"
FIRST_PAIRS = [((0, 1), (2, 3), YES), ((0, 1), (2, 4), NO), ((2, 3), (2, 4), NO)]


def test_entities_nest_and_include_singletons(tmp_path):
    assert read(tmp_path, "entities", DOCUMENT) == [
        ("Zoë fed her owl mice", [((0, 1), "person"), ((2, 3), "person"), ((2, 4), "animal"), ((4, 5), "animal")]),
        ("It slept", [((0, 1), "animal")]),
    ]


def test_coreference_pairs_all_mentions_but_singletons(tmp_path):
    task = load(tmp_path, "coreference", DOCUMENT)
    assert summary(task.train) == [("Zoë fed her owl mice", FIRST_PAIRS), ("It slept", [])]
    assert task.unscored == {NO}


def test_a_limit_makes_no_singleton(tmp_path):
    assert read(tmp_path, "coreference", DOCUMENT, limit=1)[0][1] == FIRST_PAIRS


@pytest.mark.parametrize("opening", ["Hush", "Hush 9)"], ids=["valid", "skipped"])
def test_ids_are_per_document(tmp_path, opening):
    second = mentions(opening, comments=["# newdoc"]) + mentions("Rain (3-event)", "fell (1-event)")
    sentences = read(tmp_path, "coreference", DOCUMENT + second, skip_invalid=True)
    assert (sentences[0][1], sentences[-1][1]) == (FIRST_PAIRS, [])


def test_fields_follow_the_declaration(tmp_path):
    content = mentions("Zoë (person-7", "Ray 7)", comments=["# global.Entity = entity-GRP"])
    assert read(tmp_path, "entities", content)[0][1] == [((0, 2), "person")]


def test_a_mention_inside_another_of_its_entity(tmp_path):
    content = mentions("Zoë (1-person", "her (1-person", "self 1)", "too 1)", comments=[DECLARATION])
    assert read(tmp_path, "coreference", content)[0][1] == [((0, 4), (1, 3), YES)]


def test_empty_nodes_and_discontinuous_mentions_give_no_false_span(tmp_path):
    content = mentions(
        "~she (e1-person)", "Zoë (e1-person)",
        "owls (e2[1/2]-animal)", "came", "grey (e2[2/2]-animal", "ones e2[2/2])",
        "~the (e3-place", "barn", "~there e3)", "it (e3-place)",
        comments=["# global.Entity = eid-etype-head"],
    )  # fmt: skip
    assert read(tmp_path, "entities", content) == [
        ("Zoë owls came grey ones barn it", [((0, 1), "person"), ((5, 6), "place"), ((6, 7), "place")])
    ]
    assert read(tmp_path, "coreference", content)[0][1] == [
        ((0, 1), (5, 6), NO),
        ((0, 1), (6, 7), NO),
        ((5, 6), (6, 7), YES),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (mentions("Zoë (1-person)"), "line 1: no line such as '# global.Entity"),
        (mentions("Zoë (1-person", comments=[DECLARATION]), "line 2: .* not closed in its sentence"),
        (mentions("Zoë 1)", comments=[DECLARATION]), "line 2: .* none is open"),
        (mentions("Zoë B-PER", comments=[DECLARATION]), "line 2: the brackets"),
        (conllu(DECLARATION, "1-2 al _ _ _ _ _ _ _ Entity=(1-x)", "1 a", "2 el"), "line 2: .* multiword token"),
        (TREEBANK, "needs CoNLL-U with Entity="),
    ],
)
def test_faults(tmp_path, content, message):
    with pytest.raises(FileError, match=message):
        load(tmp_path, "coreference", content)
