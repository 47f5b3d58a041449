import numpy as np
import pytest
import torch
import transformers

import headwise
from headwise.answering.answers import Asked
from headwise.answering.metric import guess_language, score
from headwise.models.passes.windows import make_windows
from tests import squad, tiny
from tests.sentences import load_sample


@pytest.mark.parametrize(
    ("predicted", "golds", "language", "expected"),
    [
        ("The Red-Sea.", ["a redsea"], "en", (100, 100)),
        ("the red sea coast", ["Red Sea"], "en", (0, 80)),
        ("sea sea", ["sea"], "en", (0, 200 / 3)),
        ("theatre", ["atre"], "en", (0, 0)),
        ("in 1990", ["1990", "in 1990 or so", "In 1990"], "en", (100, 100)),
        ("¿«El Niño»?", ["un niño"], "es", (100, 100)),
        ("¿«El Niño»?", ["un niño"], "en", (0, 50)),
        ("a las cinco", ["cinco"], "es", (0, 200 / 3)),
        ("nino", ["niño"], "es", (0, 0)),
        ("más de cien años", ["cien", "más de cien"], "es", (0, 600 / 7)),
        ("北京大学。", ["北京"], "zh", (0, 200 / 3)),
        *[("", [], language, (100, 100)) for language in ("en", "es")],
        ("the", [], "en", (0, 0)),
        ("", ["el"], "es", (0, 0)),
    ],
)
def test_the_metric_by_hand(predicted, golds, language, expected):
    assert score(predicted, golds, language) == pytest.approx(expected)


def test_the_language_is_guessed(english):
    texts = [" ".join(map(" ".join, corpus.texts)) for corpus in (english, load_sample("es"))]
    assert [guess_language([text]) for text in [*texts, "北京大学", "Le chat dort sur la table."]] == [
        "en",
        "es",
        "zh",
        "other",
    ]


def test_a_piece_that_stands_in_several_windows_is_counted_once(english):
    model, context = tiny.model("bert"), " ".join(word for text in english.texts[:6] for word in text)
    windows, cut = make_windows(model, [("Who ?", context), ("Why ?", context)], 48)
    texts = "Who ?", "Why ?", context, context
    assert len(windows) > 4
    counted = model.tally(Asked(None, windows, cut).pieces_once()).pieces
    assert counted == sum(len(model.tokenizer.tokenize(text)) for text in texts)


@pytest.mark.parametrize("architecture", ["bert", "roberta", "xlm-roberta", "gpt2"])
def test_every_word_of_a_long_context_is_whole_in_some_window(architecture, english):
    model, words = tiny.model(architecture), ["\ufeffA", *(word for text in english.texts[:6] for word in text)]
    context = " ".join(words)
    windows, cut = make_windows(model, [("Who ?", context), ("Why " * 60, context)], 48)
    assert cut == 1
    assert max(len(window.pieces) for window in windows) == 48
    assert len(windows) > 6
    for word, end in zip(words[1:], np.cumsum([len(word) + 1 for word in words])[1:] - 1, strict=True):
        found = set()
        for window in (window for window in windows if window.question == 0):
            first, last = window.pieces_of(end - len(word), end)
            if last:
                _, start, stop = window.best_span(*np.eye(len(window.pieces))[[first, last]])
                found.add(context[start:stop].strip())
        assert found == {word}


def test_a_span_never_ends_before_it_starts_or_lies_in_the_question():
    [window], _ = make_windows(tiny.model("bert"), [("a", "1 2 3")], 32)
    starts, ends = np.zeros((2, len(window.pieces)))
    starts[[1, *window.context]], ends[[1, *window.context]] = [9, 0, 2, 3], [9, 4, 3, 0]
    assert window.best_span(starts, ends) == (5, 2, 3)


@pytest.mark.full
def test_fine_tuning_finds_planted_answers_in_any_window_and_declines_the_rest(tmp_path):
    train, test = (squad.write(tmp_path / f"{n}.json", squad.planted(n, n, unanswerable=True)) for n in (150, 45))
    torch.manual_seed(0)
    network = transformers.AutoModel.from_config(tiny.network("bert").config)
    options = {"learning_rate": 5e-3, "epochs": 4, "batch_size": 8, "max_length": 24, "mixed_precision": False}
    result = headwise.finetune_questions(
        network, tokenizer=tiny.tokenizer("wordpiece"), train=train, test=test, out=tmp_path / "out", **options
    )
    f1 = result.tables["scores"].query("metric == 'f1'").set_index("split")["value"]
    assert f1["test_before"] < 45
    assert f1["test"] > 90
    assert transformers.AutoModelForQuestionAnswering.from_pretrained(tmp_path / "out").qa_outputs.weight.any()

    again = headwise.questions(tmp_path / "out", data=test, max_length=24)
    answers = again.tables["answers"]
    assert answers["predicted"].tolist() == result.tables["answers"].query("split == 'test'")["predicted"].tolist()
    by_relation = again.tables["relation_scores"].query("metric == 'f1'").set_index("relation")["value"]
    assert by_relation.to_dict() == pytest.approx(answers.groupby("relation")["f1"].mean().to_dict())


def test_shared_ids_are_dropped_or_on_request_only_warned_of(model_folder, tmp_path):
    train = squad.write(tmp_path / "train.json", squad.planted(12, 0))
    test = squad.write(tmp_path / "test.json", [squad.entry("question-0000-0003", "Q", "a translation", "a")])
    options = {"train": train, "test": test, "epochs": 1, "out": tmp_path / "out"}
    kept = headwise.finetune_questions(model_folder, drop_shared=False, **options)
    assert any("the ID of a train question, so the scores are too high" in note for note in kept.notes)
    assert headwise.finetune_questions(model_folder, **options).tables["skipped"]["sentence"].tolist() == [
        "question-0000-0003"
    ]


def test_a_model_without_a_trained_head_is_refused(model_folder, tmp_path):
    with pytest.raises(headwise.HeadwiseError, match="finetune questions"):
        headwise.questions(model_folder, data=squad.write(tmp_path / "q.json", squad.planted(2, 0)))
