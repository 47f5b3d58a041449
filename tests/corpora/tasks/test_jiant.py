import pytest

from headwise.errors import FileError
from tests.corpora.tasks.samples import JSONL, jsonl, load, read, summary


def one(label="a", text="Owls hoot", **spans):
    return jsonl({"text": text, "targets": [{"span1": [0, 1], "label": label} | spans]})


@pytest.mark.parametrize("name", ["mine", "pos", "proto-roles", "relations"])
def test_jsonl_is_read_under_any_name(tmp_path, name):
    task = load(tmp_path, name, JSONL)
    assert summary(task.train) == [
        ("Zoë fed owls", [((0, 1), (1, 3), "a", "b")]),
        ("Hush now", [((1, 2), (0, 1), "a")]),
    ]
    assert (task.n_spans, task.multi_label, task.dev) == (2, True, None)
    assert task.unscored == ({"Other"} if name == "relations" else set())


def test_coreference_labels_get_their_names(tmp_path):
    content = one("1", span2=[1, 2]) + one(0, span2=[1, 2])
    assert [targets[0][2] for _, targets in read(tmp_path, "coreference", content)] == ["coreferent", "not coreferent"]
    with pytest.raises(FileError, match="the label 'false' is not one of"):
        load(tmp_path, "coreference", one("false", span2=[1, 2]))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (one(span1=[1, 1]), "with the end excluded"),
        (one(span1=[1, 3]), "text of 2 word"),
        (one(span1=[-1, 1]), "count from 0"),
        (one(span1=[False, True]), "two whole numbers"),
        (one(span2=[0, 1]), "span2 in every target or in none"),
        (one(None), "'label' must be"),
        (one(text="Owls  hoot"), "single spaces"),
        ('{"text": "\\ud800", "targets": []}', "'text' must be"),
        ('{"text": "Owls"}', "'targets' must be"),
        ('{"text": ', "not one whole JSON object"),
        (one(text="1\u00a0000 owls"), r"'\\xa0' in 'text'"),
        ("[" + one(), "no list around them"),
        pytest.param('{"a":' + "[" * 100_000, "not one whole JSON object", id="deep"),
    ],
)
def test_faults(tmp_path, line, cause):
    with pytest.raises(FileError, match=f"line 2: .*{cause}"):
        load(tmp_path, "mine", one() + line)
