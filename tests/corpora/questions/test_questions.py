import pytest

from headwise import HeadwiseError, load_questions
from headwise.corpora.questions.load import Answer, shared_ids, without_shared
from tests.squad import entry, write


def test_empty_answers_give_way_and_offsets_stay_right(tmp_path):
    context = "\ufeffUno \ufeff dos\ny dos."
    paragraphs = [
        entry("a", "¿?", context, "", "dos"),
        entry("b", "¿?", context, "dos", is_impossible=True),
        entry("c", "¿?", context, "dos"),
    ]
    paragraphs[2]["qas"][0]["answers"][0]["answer_start"] = 12  # one off the second `dos`
    found = load_questions(write(tmp_path / "q.json", paragraphs), normalize=False).sentences
    assert [question.answers for question in found] == [(Answer("dos", 7),), (), (Answer("dos", 13),)]
    assert found[0].context == context
    cleaned = load_questions(tmp_path / "q.json").sentences
    assert [question.answers for question in cleaned] == [(Answer("dos", 4),), (), (Answer("dos", 10),)]
    assert cleaned[0].context == "Uno dos\ny dos."


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        (entry("x", "Q", "text", "other"), "not in its context"),
        (entry("x", "Q", "text", ""), "only empty answers"),
        (entry("x", " ", "text", "text"), "empty"),
        (entry("x", "Q", "text") | {"qas": [{"id": "x", "question": "Q"}]}, "no list of answers"),
    ],
)
def test_a_broken_question_is_named_or_skipped(tmp_path, broken, cause):
    path = write(tmp_path / "q.json", [entry("a", "Q", "text", "text"), broken])
    with pytest.raises(HeadwiseError, match=f"question 'x' .*{cause}"):
        load_questions(path)
    assert [skipped.id for skipped in load_questions(path, skip_invalid=True).skipped] == ["x"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ('{"data": [\n{', "line 2: this is not one JSON"),
        ('{"a": 1}', "lacks 'data'"),
        ("[1]", "not SQuAD's format"),
        ('{"data": [{"paragraphs": [{"context": "a", "qas": [{"question": "b", "answers": []}]}]}]}', "withheld"),
    ],
)
def test_what_is_not_squad(tmp_path, text, cause):
    (tmp_path / "q.json").write_text(text)
    with pytest.raises(HeadwiseError, match=cause):
        load_questions(tmp_path / "q.json")


def test_a_shared_question_takes_its_whole_paragraph_out(tmp_path):
    train = [
        entry(name, "Q", context, "a")
        for name, context in [("5a8d7bf7df8bba001a0f9ab1", "a 1"), ("x", "a 1"), ("y", "a 2"), ("7", "a 3")]
    ]
    test = [entry("5a8d7bf7df8bba001a0f9ab1", "Q", "a translated", "a"), entry("7", "Q", "a 2", "a")]
    train, test = (load_questions(write(tmp_path / f"{len(each)}.json", each)) for each in (train, test))
    assert [question.id for question in without_shared(train, test).sentences] == ["7"]


@pytest.mark.parametrize(
    ("version", "count", "unanswerable", "shared"), [("1.1", 6583, 0, 732), ("2.0", 7134, 3256, 527)]
)
def test_squad_es_and_xquad(data, version, count, unanswerable, shared):
    squad, xquad = (
        load_questions(data / name) for name in (f"squad-es/dev-v{version}-es_small.json.gz", "xquad/xquad.es.json")
    )
    assert (len(squad), sum(not q.answers for q in squad.sentences), len(xquad)) == (count, unanswerable, 1190)
    assert len(shared_ids(squad, xquad)) == shared
    assert all(q.context.startswith(a.text, a.start) for q in squad.sentences + xquad.sentences for a in q.answers)
