import pytest
import torch
import transformers
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import headwise
from headwise import HeadwiseError
from headwise.models.model import Model
from tests import tiny
from tests.studies.judge.example import NOUNS, agreement_rows, write_pairs
from tests.trees import write

MASKED, TOKENIZER = transformers.AutoModelForMaskedLM, tiny.tokenizer("wordpiece")


@pytest.fixture
def corpora(english, tmp_path):
    return {"treebank": english.first(30), "pairs": write_pairs(tmp_path / "pairs.csv", agreement_rows(NOUNS[:2]))}


def trainer_for(english, folder):
    arguments = transformers.TrainingArguments(
        folder, max_steps=5, logging_steps=2, learning_rate=0.01, report_to="tensorboard", use_cpu=True
    )
    return transformers.Trainer(
        tiny.network("bert", MASKED),
        arguments,
        transformers.DataCollatorForLanguageModeling(TOKENIZER),
        [TOKENIZER(" ".join(words)) for words in english.texts],
        processing_class=TOKENIZER,
    )


def test_it_gives_the_studies_own_numbers_as_the_model_changes(corpora, monkeypatch):
    network = tiny.network("bert", MASKED).train()
    measure = headwise.tracker(network, tokenizer=TOKENIZER, **corpora)
    before = measure()
    network.load_state_dict(tiny.network("bert", MASKED, seed=1).state_dict())
    with monkeypatch.context() as patch:
        patch.delattr(Model, "align")
        after = measure()
    assert network.training and after != before
    heads = headwise.heads(network, corpora["treebank"], tokenizer=TOKENIZER)
    judged = headwise.judge(network, corpora["pairs"], tokenizer=TOKENIZER)
    overall = heads.tables["overall_scores"].query("signal == 'attention' and direction == 'best'")
    expected = {f"heads/{name}": heads.metrics[name] for name in ("accuracy", "gain", "rule_gain")}
    expected |= {f"judge/{name}": judged.metrics[name] for name in ("accuracy", "over_baseline")}
    assert after == pytest.approx(expected | {"heads/uas": overall["held_out_accuracy"].item()})


def test_training_goes_as_it_would_have_and_the_curves_are_in_tensorboard(english, corpora, tmp_path):
    plain = trainer_for(english, tmp_path / "plain")
    plain.train()
    tracked = trainer_for(english, tmp_path / "tracked")
    tracked.add_callback(headwise.training_callback(tracked, every=2, **corpora))
    tracked.train()
    for name, weights in plain.model.state_dict().items():
        assert torch.equal(weights, tracked.model.state_dict()[name]), name
    losses = [[log["loss"] for log in each.state.log_history if "loss" in log] for each in (plain, tracked)]
    assert losses[0] == losses[1] and len(losses[0]) == 2
    (file,) = (tmp_path / "tracked").rglob("events.*")
    events = EventAccumulator(str(file)).Reload()
    last = headwise.tracker(tracked.model, tokenizer=TOKENIZER, **corpora)()
    for name, value in last.items():
        curve = events.Scalars(f"eval/{name}")
        assert [point.step for point in curve] == [0, 2, 4, 5] and curve[-1].value == pytest.approx(value)


def test_mistakes_show_before_the_training(english, tmp_path):
    with pytest.raises(HeadwiseError, match="Give a treebank"):
        headwise.training_callback(trainer_for(english, tmp_path))


def test_a_pattern_names_a_runs_checkpoints_and_identical_ones_are_noted(english, tmp_path, undrawn):
    for step, seed in (1000, 1), (200, 1), (30, 0):
        tiny.save(tmp_path / f"run/checkpoint-{step}", seed=seed)
    (tmp_path / "run/checkpoint-logs").mkdir()
    model = {"name": str(tmp_path / "run"), "revisions": ["checkpoint-*"]}
    plan = {"study": "heads", "models": [model], "corpora": [str(write(tmp_path / "en.conllu", english))]}
    comparison = headwise.sweep(plan, out=tmp_path / "out", limit=10).comparison
    assert list(comparison.tables["runs"]["step"]) == [30, 200, 1000]
    assert any("checkpoint-200 and checkpoint-1000" in note and "identical" in note for note in comparison.notes)
    with pytest.raises(HeadwiseError, match=r"No revision .* matches 'step\*'"):
        headwise.sweep(plan | {"models": [model | {"revisions": ["step*"]}]}, out=tmp_path / "out")
