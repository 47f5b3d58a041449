"""Files that read without a fault of form, yet are not what they seem."""

import gzip
import unicodedata

import pytest

from headwise import HeadwiseError, load_pairs, load_questions, load_task, load_treebank
from tests.corpora.readers import WITH_OPTIONS
from tests.corpora.tasks.samples import conllu, write


def nfd(text):
    return unicodedata.normalize("NFD", text)


def sentence(name, governors, relations="_ _ _ _"):
    arcs = enumerate(zip(governors, relations.split(), strict=True), 1)
    return "".join(f"{i}\t{name}{i}\t_\tX\t_\t_\t{to}\t{label}\t_\t_\n" for i, (to, label) in arcs) + "\n"


def parsed(names):
    return "".join(sentence(name, "2302", "det nsubj root obj") for name in names)


@pytest.mark.parametrize("governors", ["0123", "2340", "0000", "0111", "____"])
def test_a_taggers_output_is_refused(tmp_path, governors):
    write(tmp_path / "a.conllu", parsed("ab"))
    write(tmp_path / "b.conllu", sentence("c", governors) + sentence("d", governors))
    with pytest.raises(HeadwiseError, match=r"b\.conllu, line 1: .*never parsed"):
        load_treebank(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        sentence("a", "0123") + sentence("b", "2302"),
        "".join(sentence(name, "0123", "root obj nmod amod") for name in "abcdefghij"),
    ],
    ids=["unlabelled", "labelled chains"],
)
def test_what_only_resembles_a_taggers_output_is_read(tmp_path, text):
    trees = load_treebank(write(tmp_path / "a.conllu", text))
    assert (len(trees), trees.notes) == (text.count("\n\n"), ())


def test_fillers_are_never_scored_as_trees(tmp_path):
    chains = "".join(sentence(name, "0123", "root dep dep dep") for name in "abcdefghij")
    with pytest.raises(HeadwiseError, match=r"line 1: it was never parsed.*'dep'"):
        load_treebank(write(tmp_path / "a.conllu", chains))
    mixed = write(tmp_path / "a.conllu", parsed("ab") + sentence("c", "0123"))
    with pytest.raises(HeadwiseError, match=r"line 11: the sentence was never parsed.*--skip-invalid"):
        load_treebank(mixed)
    trees = load_treebank(mixed, skip_invalid=True)
    assert (len(trees), [gone.line for gone in trees.skipped]) == (2, [11])


def test_conll_2009_gives_its_gold_columns(tmp_path):
    rows = "1 Cats cat kat NNS NN n=p _ 2 0 SBJ X _ _ A0", "2 purr purr pur VBP VB n=s _ 0 1 ROOT X Y purr.01 _"
    train, test = (write(tmp_path / name, "\n".join(rows).replace(" ", "\t")) for name in "ab")
    for kind, labels in (
        ("pos", ["NNS", "VBP"]),
        ("n", ["p", "s"]),
        ("dependencies", ["SBJ", "ROOT"]),
        ("roles", ["A0"]),
    ):
        [example] = load_task(kind, train=train, test=test).train.sentences
        assert [target.labels[0] for target in example.targets] == labels
    assert load_treebank(train).sentences[0].governors == (2, 0)


def test_a_copied_file_and_repeated_sentences_are_counted(tmp_path):
    write(tmp_path / "a.conllu", parsed("abcdefghijkl"))
    write(tmp_path / "b.conllu", parsed("mn"))
    assert not load_treebank(tmp_path).notes
    write(tmp_path / "c.conllu.gz", gzip.compress(parsed("abcdefghijkl").replace("\n", "\r\n").encode()))
    [note] = load_treebank(tmp_path).notes
    assert f"c.conllu.gz holds the same sentences as {tmp_path / 'a.conllu'}. " in note and "12 sentences" in note
    [note] = load_treebank(write(tmp_path / "d", parsed("abcde" * 4))).notes
    assert note.startswith("15 of the 20 sentences")


@pytest.mark.parametrize("name", WITH_OPTIONS)
def test_normalizing_gives_the_composed_files_result(tmp_path, name):
    text, read = WITH_OPTIONS[name]
    assert read(write(tmp_path / "file", nfd(text))) == read(write(tmp_path / "file", text))


def test_decomposed_text_is_noted_where_it_is_kept(tmp_path):
    trees = write(tmp_path / "a.conllu", nfd(conllu("1 한국 _ X _ _ 0 root")))
    for load, source in (load_treebank, trees), (load_pairs, [{"s1": nfd("é"), "s2": "a"}]):
        [note] = load(source, normalize=False).notes
        assert "1 of the 1" in note and "--no-normalize" in note
        assert load(source).cleaned == {"marks": 0, "quotes": 0, "spaces": 0, "unicode": 1}


@pytest.mark.parametrize(
    ("text", "start", "expected"), [(nfd("Zoë"), 13, ("Zoë", 10)), ("Zoë", 13, ("Zoë", 10)), ("Zoe", 0, ("Zoë", 0))]
)
def test_normalizing_moves_the_answers_with_the_text(text, start, expected):
    record = {"context": nfd("Zoë, été, Zoë"), "question": "Who?", "answers": [{"text": text, "answer_start": start}]}
    [question] = load_questions([record], normalize=True).sentences
    assert [(answer.text, answer.start) for answer in question.answers] == [expected]


def test_real_corpora_get_no_note(data):
    assert not load_treebank(next((data / "ud-english-ewt-r2.16").glob("*-dev.conllu*"))).notes
    for corpus in load_pairs(data / "stsb-multi-mt/stsb-es-dev.csv"), load_questions(data / "xquad/xquad.es.json"):
        assert all("was cleaned" in note for note in corpus.notes)
