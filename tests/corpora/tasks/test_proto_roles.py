import pytest

from headwise.corpora.tasks import load_task
from headwise.errors import FileError, HeadwiseError
from tests.corpora.tasks.samples import EWT, RATINGS, conllu, load, ratings, summary, write, write_ewt

OWL = ("train", 2, 3, 0, 2, "zoe\u0308 &#39;s owl")
MICE = ("train", 2, 3, 4, 4, "mice")
TEST = [("test", 1, 0, 0, 0, "hush", name, 5) for name in ("sentient", "volition")]


def test_a_property_holds_from_a_mean_of_four(tmp_path):
    content = ratings(
        *TEST,
        (*MICE, "volition", 3), (*MICE, "volition", 4),
        (*MICE, "sentient", 5), (*MICE, "sentient", 3, "no"),  # (5 + 1) / 2, not (5 + 3) / 2 or 5
        (*OWL, "volition", 3), (*OWL, "volition", 5),
        (*OWL, "sentient", 4), (*OWL, "sentient", "nan"),
        (*OWL, "volition", 1, "yes", "spr1"), (*OWL, "stationary", 5, "yes", "spr1"),
    )  # fmt: skip
    table = write(tmp_path / "spr.tsv", content)
    task = load_task("proto-roles", train=table, test=table, text=write_ewt(tmp_path))
    assert summary(task.train) == [
        ("Zoë 's owl ate mice", [((3, 4), (0, 3), "sentient", "volition"), ((3, 4), (4, 5))])
    ]
    assert summary(task.test) == [("Hush", [((0, 1), (0, 1), "sentient", "volition")])]
    assert task.dev is None


def test_one_table_gives_each_split_its_own_rows(tmp_path):
    table, text = write(tmp_path / "spr.tsv", RATINGS), write_ewt(tmp_path)
    task = load_task("proto-roles", train=table, test=table, text=text)
    assert {split: corpus.sentences[0].id for split, corpus in task.splits.items()} == {
        split: f"en-ud-{split}.conllu 2" for split in ("train", "dev", "test")
    }
    assert set(task.dev.checksums) == {str(table), str(text / "en-ud-dev.conllu")}
    on_dev = load_task("proto-roles", train=table, test=f"{table}#dev", text=text)
    assert (on_dev.test, on_dev.dev) == (task.dev, None)
    with pytest.raises(FileError, match="dev and test are read from the same place"):
        load_task("proto-roles", train=table, dev=table, test=f"{table}#dev", text=text)


def test_an_unrated_property_is_not_a_negative(tmp_path):
    with pytest.raises(FileError, match="line 4: the argument 'mice' has no rating for 'sentient'"):
        load(tmp_path, "proto-roles", ratings(*TEST, (*MICE, "volition", 5), (*MICE, "sentient", "nan")))


@pytest.mark.parametrize("text", [conllu("1 Hush") + EWT, conllu("1 Hush")], ids=["shifted", "short"])
def test_another_release_is_refused_whatever_the_options(tmp_path, text):
    first = [("train", *row[1:]) for row in TEST]
    content = ratings(*TEST, *first, (*MICE, "volition", 5), (*MICE, "sentient", 5))
    with pytest.raises(FileError, match=r"release 1\.2 or 1\.3"):
        load(tmp_path, "proto-roles", content, text=write_ewt(tmp_path, text), limit=1, skip_invalid=True)


def test_the_text_is_asked_for(tmp_path):
    with pytest.raises(HeadwiseError, match="--text"):
        load(tmp_path, "proto-roles", RATINGS, text=None)


def test_a_score_out_of_range(tmp_path):
    with pytest.raises(FileError, match="line 4: Response is '7'"):
        load(tmp_path, "proto-roles", ratings(*TEST, (*MICE, "volition", 7)))
