"""The readers against the counts that were measured on the published files."""

from pathlib import Path

import pytest

from headwise.corpora.split_list import read_documents
from headwise.corpora.tasks import load_task, load_tasks
from headwise.corpora.tasks.sources import document_name
from headwise.errors import FileError
from tests.corpora.tasks.samples import write


def counts(corpus):
    """Sentences, words and labels on targets."""
    labels = sum(len(target.labels) for example in corpus.sentences for target in example.targets)
    return len(corpus), corpus.n_words, labels


def n_targets(corpus):
    return sum(len(example.targets) for example in corpus.sentences)


def gum(data, name, folder):
    place = data / "gum" / folder
    splits = data / "gum/splits.md"
    return load_task(name, train=place, dev=place, test=[place, f"{place}#test2"], splits=splits)


@pytest.fixture(scope="module")
def gum_entities(data):
    return gum(data, "entities", "dep")


@pytest.fixture(scope="module")
def pipeline(data, tmp_path_factory):
    folders = {"ud": "ud-english-ewt-r", "uner": "uner-english-ewt", "up": "up-english-ewt", "spr2": "spr2"}

    def fetch(name):
        if name.set == "gum":
            documents = read_documents(data / "gum/splits.md", None)[name.split]
            return [path for path in sorted(data.glob(f"gum/{name.variant}/*")) if document_name(path) in documents]
        folder = data / (folders[name.set] + (name.set == "ud") * (name.release or "2.16"))
        return sorted(folder.glob("*.tsv*" if name.set == "spr2" else f"*-u[dp]-{name.split}*"))

    plan = (Path(__file__).parents[3] / "examples/pipeline.toml").read_text(encoding="utf-8")
    head, _, relations = plan.partition("# [tasks.relations]")
    plan = head + "[tasks.relations]" + relations.replace("# limit = 1500", "").replace("# ", "")
    plan = plan.replace('"semeval', f'"{data.resolve().as_posix()}/semeval')
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("headwise.corpora.io.files.fetch", fetch)
        return {task.name: task for task in load_tasks(write(tmp_path_factory.mktemp("plan") / "plan.toml", plan))}


@pytest.mark.parametrize(
    ("name", "train", "test"),
    [
        ("pos", (2_001, 25_147, 25_147), (2_077, 25_094, 25_094)),
        ("dependencies", (2_001, 25_147, 25_147), (2_077, 25_094, 25_094)),
        ("entities", (2_001, 25_149, 966), (2_077, 25_097, 1_088)),
        ("roles", (2_002, 25_148, 9_662), (2_077, 25_096, 9_419)),
    ],
)
def test_tasks_on_ewt(pipeline, name, train, test):
    assert (counts(pipeline[name].train), counts(pipeline[name].test)) == (train, test)


def test_gum_mentions(gum_entities):
    assert counts(gum_entities.train) == (10_224, 177_410, 49_649)
    assert counts(gum_entities.dev) == (1_575, 28_119, 7_897)
    assert counts(gum_entities.test) == (1_464 + 1_334, 28_397 + 17_799, 7_927 + 5_680)
    assert [len(corpus.checksums) for corpus in gum_entities.splits.values()] == [177, 30, 30 + 26]
    assert len(gum_entities.labels) == 10


@pytest.mark.parametrize(("name", "folder"), [("constituents", "const"), ("coreference", "dep")])
def test_gum_has_the_same_words_in_every_task(data, pipeline, gum_entities, name, folder):
    task = gum(data, name, folder)
    assert [corpus.texts for corpus in task.splits.values()] == [c.texts for c in gum_entities.splits.values()]
    assert pipeline[name].train.texts == gum_entities.dev.texts and len(pipeline[name].test) == 1_464


@pytest.mark.parametrize("name", ["pos", "dependencies"])
def test_ewt_train(data, name):
    task = load_task(name, test=f"{data}/ud-english-ewt-r2.16/*-train*")
    assert counts(task.test) == (12_544, 204_577, 204_577)


def test_proto_roles(pipeline):
    task = pipeline["proto-roles"]
    assert [n_targets(corpus) for corpus in task.splits.values()] == [4_928, 632, 582]
    assert sum(map(len, task.splits.values())) == 2_793
    assert len(task.labels) == 20 - 6


def test_proto_roles_refuse_a_later_release_of_ewt(data):
    with pytest.raises(FileError, match=r"do not fit .* release 1\.2 or 1\.3"):
        load_task("proto-roles", train=f"{data}/spr2#dev", test=data / "spr2", text=data / "ud-english-ewt-r2.16")


def test_relations(pipeline):
    task = pipeline["relations"]
    assert (n_targets(task.train), n_targets(task.test), len(task.labels)) == (8_000, 2_717, 19)
