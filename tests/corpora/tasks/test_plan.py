import pytest

from headwise.corpora.tasks import load_tasks
from headwise.errors import FileError
from tests.corpora.tasks.samples import TREEBANK, write

PLAN = """\
[tasks.tags]
kind = "pos"
train = ["data/a*.conllu"]
test = "data/b.conllu"
unscored = ["PUNCT"]
limit = 3

[tasks.Number]
train = "data"
test = "data#dev"
splits = "splits.md"
encoding = "latin-1"
"""


@pytest.mark.parametrize(("limit", "sizes"), [(None, [3, 4]), (2, [2, 2]), (9, [3, 4])])
def test_a_plan_is_read_from_its_own_folder(tmp_path, limit, sizes):
    folder = tmp_path / "study [1]"
    for name in "ab":
        write(folder / "data" / f"{name}.conllu", (TREEBANK * 2).encode("cp1252"))
    write(folder / "splits.md", "## train\n* a\n## dev\n* b\n")
    plan = write(folder / "plan.toml", PLAN.replace("\n", "\r\n").encode("utf-16"))
    tasks = load_tasks(plan, limit=limit, encoding="cp1252")
    assert [(task.name, task.unscored) for task in tasks] == [("tags", {"PUNCT"}), ("Number", set())]
    assert [len(task.test) for task in tasks] == sizes


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        (PLAN.replace("splits =", "split ="), "line 11: the task 'Number' has the unknown key 'split'"),
        (PLAN.replace("3", '"3"'), "line 6: limit .* whole number"),
        (PLAN.replace("3", "true"), "line 6: limit"),
        (PLAN.replace("3", "0"), "line 6: limit"),
        (PLAN.replace('"data"', "[]"), "line 9: train .* a path"),
        (PLAN.replace('test = "data#dev"', ""), "line 8: the task 'Number' has no test"),
        (PLAN.replace("tasks.Number", "task.Number"), "line 8: 'task' is outside any task"),
        (PLAN.replace("data/b", "data\\d"), "not valid TOML.*line 4"),
        ('[tasks]\ntrain = "a"', "line 2: 'train' is not a task's table"),
        ("[[tasks]]", "names no task"),
        ("", "names no task"),
        (b"# \xe9\n", "line 1: .*Save it as UTF-8"),
    ],
)
def test_mistakes_are_named_before_any_corpus_is_read(tmp_path, plan, message):
    with pytest.raises(FileError, match=message):
        load_tasks(write(tmp_path / "plan.toml", plan))
