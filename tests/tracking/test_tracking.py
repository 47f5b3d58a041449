import contextlib
import gc
import weakref
from types import SimpleNamespace

import pandas as pd
import pytest
import torch
import transformers
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import headwise
from headwise import HeadwiseError
from headwise.models.model import Model
from tests import tiny
from tests.agreement.spanish import ADVERBS, BACKGROUND, sentence
from tests.pages import check_page
from tests.paper.methods import methods
from tests.studies.judge.example import NOUNS, agreement_rows, write_pairs
from tests.trees import write
from tools.reference.declarations import undeclared

MASKED, TOKENIZER = transformers.AutoModelForMaskedLM, tiny.tokenizer("wordpiece")


@pytest.fixture
def corpora(english, tmp_path):
    return {"treebank": english.first(30), "pairs": write_pairs(tmp_path / "pairs.csv", agreement_rows(NOUNS[:2]))}


def trainer_for(english, folder, **options):
    arguments = transformers.TrainingArguments(
        folder, max_steps=5, logging_steps=2, learning_rate=0.01, report_to="tensorboard", use_cpu=True, **options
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


def test_training_goes_as_it_would_have_and_the_curves_are_in_tensorboard(english, corpora, tmp_path, open_page):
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

    result = headwise.load_result(tmp_path / "tracked/headwise")
    final = result.tables["learnt"].query("group == 'all'").set_index("study")["accuracy"]
    assert dict(final) == pytest.approx({study: last[f"{study}/accuracy"] for study in ("heads", "judge")})
    assert list(result.tables["loss"]["loss"]) == pytest.approx(losses[0])
    assert (tmp_path / "tracked/headwise/report.html").read_text(encoding="utf-8") == result.html
    assert undeclared("training", result.tables) == []
    check_page(result, open_page)


class Kill(transformers.TrainerCallback):
    def on_step_end(self, args, state, control, **_):
        if state.global_step == 4:
            raise KeyboardInterrupt


@pytest.mark.full
def test_a_killed_run_resumes_without_repeating_a_step_and_a_sweep_gives_the_same(english, corpora, tmp_path, undrawn):
    def train(name, *callbacks, **how):
        trainer = trainer_for(english, tmp_path / name, save_steps=2)
        for callback in headwise.training_callback(trainer, every=1, pairs=corpora["pairs"]), *callbacks:
            trainer.add_callback(callback)
        with contextlib.suppress(KeyboardInterrupt):
            trainer.train(**how)
        return headwise.load_result(tmp_path / name / "headwise").tables

    killed = train("run", Kill())
    assert list(killed["steps"]["step"]) == [0, 1, 2, 3, 4]
    resumed = train("run", resume_from_checkpoint=True)
    assert list(resumed["steps"]["step"]) == [0, 1, 2, 3, 4, 5] and list(resumed["loss"]["step"]) == [2, 4]
    numbers = ["step", "part", "accuracy", "low", "high", "over_frequency_low", "change", "change_low"]
    before, after = (tables["scores_by_step"].query("step <= 2")[numbers] for tables in (killed, resumed))
    pd.testing.assert_frame_equal(before, after)
    last = resumed["scores_by_step"].query("group == 'all'").iloc[-1]
    assert last["change"] == pytest.approx(last["accuracy"] - before["accuracy"][0])

    model = {"name": str(tmp_path / "run"), "revisions": ["checkpoint-5", "checkpoint-2", "checkpoint-4"]}
    plan = {"study": "judge", "models": [model], "corpora": [str(corpora["pairs"])]}
    swept = headwise.sweep(plan, out=tmp_path / "sweep").comparison.tables
    expected = resumed["scores_by_step"].query("step in (2, 4, 5)").reset_index()
    pd.testing.assert_frame_equal(swept["scores_by_step"][numbers[:6]], expected[numbers[:6]])
    assert list(swept["loss"]["loss"]) == list(resumed["loss"]["loss"])


def test_an_own_loop_goes_on_where_it_was_and_keeps_an_earlier_run(corpora, tmp_path, undrawn):
    network, folder = tiny.network("bert", MASKED), tmp_path / "log"

    def measured(*steps, **options):
        measure = headwise.tracker(network, tokenizer=TOKENIZER, pairs=corpora["pairs"], out=folder, **options)
        for step in steps:
            measure(step, loss=torch.tensor(100.0 - step, requires_grad=True))
        return measure.report().tables["steps"][["step", "loss"]].to_numpy().tolist()

    measured(0, 10, 20, 30)
    assert measured(20, 25) == [[0, 100], [10, 90], [20, 80], [25, 75]]
    with pytest.warns(headwise.HeadwiseWarning, match="an earlier training run, which has been moved"):
        assert measured(0, 5) == [[0, 100], [5, 95]]
    with pytest.warns(headwise.HeadwiseWarning, match="other data or settings"):
        assert measured(10, limit=2) == [[10, 90]]
    assert [len(headwise.load_result(f"{folder}-earlier-{n}").tables["steps"]) for n in (1, 2)] == [4, 2]


def test_a_log_that_cannot_be_written_does_not_stop_the_training(english, corpora, tmp_path):
    (tmp_path / "headwise").write_text("mine")
    trainer = trainer_for(english, tmp_path, save_strategy="no")
    trainer.add_callback(headwise.training_callback(trainer, pairs=corpora["pairs"]))
    with pytest.warns(headwise.HeadwiseWarning, match="The training goes on"):
        trainer.train()
    assert [log["step"] for log in trainer.state.log_history if "eval_judge/accuracy" in log] == [0, 5]
    assert (tmp_path / "headwise").read_text() == "mine"


def test_mistakes_show_before_the_training(english, tmp_path):
    with pytest.raises(HeadwiseError, match="Give a treebank"):
        headwise.training_callback(trainer_for(english, tmp_path))


@pytest.mark.parametrize("group", ["paradigm", "phenomenon"])
def test_the_limit_is_of_each_group_wherever_the_pairs_come_from(group, tmp_path):
    """The second group is the first reversed, so half of the pairs are right whatever the model prefers."""
    forward = [(f"{n} boats sail", f"{n} boats sails", "forward") for n in range(2, 9)]
    rows = pd.DataFrame(forward + [(bad, good, "reversed") for good, bad, _ in forward[:4]])
    rows.columns = ["good", "bad", group]
    rows.to_csv(tmp_path / "pairs.csv", index=False)
    for pairs in tmp_path / "pairs.csv", rows, headwise.load_minimal_pairs(rows):
        measure = headwise.tracker(tiny.network("bert", MASKED), tokenizer=TOKENIZER, pairs=pairs, limit=3)
        assert measure()["judge/accuracy"] == 50


def test_the_methods_say_how_the_limit_cut_the_pairs_and_the_treebank(english, tmp_path, undrawn):
    rows = [(f"{n} {noun}s sail", f"{n} {noun}s sails", noun) for noun in ("boat", "ship") for n in range(2, 7)]
    pd.DataFrame(rows, columns=["good", "bad", "paradigm"]).to_csv(file := tmp_path / "sailing.csv", index=False)

    def said(limit):
        options = {"treebank": english.first(30), "pairs": file, "limit": limit}
        measure = headwise.tracker(tiny.network("bert", MASKED), tokenizer=TOKENIZER, **options)
        measure(0)
        return methods(measure.report())

    cut = said(3)
    assert "6 minimal pairs" in cut and " was read, with a limit of 3." in cut
    assert "Only the beginning of “sailing” was read, with a limit of 3 pairs for each paradigm." in cut
    assert "Only the beginning of “sailing”" not in said(5)


def test_pairs_may_be_a_treebank_or_what_was_made_from_one(tmp_path):
    (file := tmp_path / "es.conllu").write_text(BACKGROUND, encoding="utf-8")
    network = tiny.network("bert", MASKED)
    expected = headwise.judge(network, treebank=file, tokenizer=TOKENIZER).metrics["accuracy"]
    for pairs in file, tmp_path, headwise.load_treebank(file), headwise.agreement_pairs(file):
        measure = headwise.tracker(network, tokenizer=TOKENIZER, pairs=pairs)
        assert measure()["judge/accuracy"] == pytest.approx(expected)


def test_with_a_treebank_word_frequency_is_counted_in_all_its_sentences(tmp_path):
    """Singular forms abound in sentences that give no pair, so frequency solves each first pair, which is singular."""
    without_pairs = [
        sentence(f"{one}/3/advmod {other}/3/advmod {word}/0/root")
        for word in ("el", "viejo", "duerme")
        for one in ADVERBS
        for other in ADVERBS
    ]
    (file := tmp_path / "es.conllu").write_text(BACKGROUND + "".join(without_pairs), encoding="utf-8")
    first = {pair.paradigm: pair for pair in reversed(headwise.agreement_pairs(file)[0].sentences)}
    assert {pair.good for pair in first.values()} == {"El gato viejo duerme."}
    measured = headwise.tracker(tiny.network("bert", MASKED), tokenizer=TOKENIZER, pairs=file, limit=1)()
    assert measured["judge/accuracy"] - measured["judge/over_baseline"] == pytest.approx(100)


@pytest.mark.parametrize("how", ["tp_size", "dp_shard_size", "the model's plan", "its weights"])
def test_a_model_that_is_split_among_processes_is_refused_at_the_start(how, english):
    network = tiny.network("bert", MASKED)
    trainer = SimpleNamespace(model=network, accelerator=SimpleNamespace(), processing_class=TOKENIZER)
    callback = headwise.training_callback(trainer, treebank=english, limit=3)
    if how == "its weights":
        network.get_input_embeddings().weight.device_mesh = "of two processes"
    elif how == "the model's plan":
        network._tp_size = 2
    else:
        trainer.accelerator.parallelism_config = SimpleNamespace(**{how: 2})
    with pytest.raises(HeadwiseError, match="no process can run the model alone"):
        headwise.training_callback(trainer, treebank=english, limit=3)
    with pytest.raises(HeadwiseError, match="no process can run the model alone"):
        callback.on_train_begin(None, SimpleNamespace(global_step=0, is_world_process_zero=False), None)


@pytest.mark.full
def test_with_model_init_each_model_is_measured_and_then_freed(english, corpora, tmp_path, undrawn):
    built = []

    def build():
        built.append(weakref.ref((network := tiny.network("bert", MASKED, seed=len(built))).base_model))
        return network

    trainer = transformers.Trainer(
        args=transformers.TrainingArguments(tmp_path, max_steps=1, report_to="none", use_cpu=True, save_strategy="no"),
        model_init=build,
        data_collator=transformers.DataCollatorForLanguageModeling(TOKENIZER),
        train_dataset=[TOKENIZER(" ".join(words)) for words in english.texts],
        processing_class=TOKENIZER,
    )
    trainer.add_callback(headwise.training_callback(trainer, **corpora))
    for _ in range(2):
        trainer.train()
    gc.collect()
    assert [network() is None for network in built] == [True, True, False]
    logged = [log["eval_heads/uas"] for log in trainer.state.log_history if "eval_heads/uas" in log]
    assert logged[-1] == headwise.tracker(trainer.model, tokenizer=TOKENIZER, **corpora)()["heads/uas"]


@pytest.mark.full
def test_a_pattern_names_a_runs_checkpoints_and_identical_ones_are_noted(english, tmp_path, undrawn):
    for step, seed in (1000, 1), (200, 1), (30, 0):
        tiny.save(tmp_path / f"run/checkpoint-{step}", seed=seed)
    (tmp_path / "run/checkpoint-logs").mkdir()
    model = {"name": str(tmp_path / "run"), "revisions": ["checkpoint-*"]}
    plan = {"study": "heads", "models": [model], "corpora": [str(write(tmp_path / "en.conllu", english))]}
    comparison = headwise.sweep(plan, out=tmp_path / "out", limit=10).comparison
    assert list(comparison.tables["runs"]["step"]) == [30, 200, 1000]
    assert list(comparison.tables["steps"]["step"]) == [30, 200, 1000]
    assert any("no trainer_state.json" in finding for finding in comparison.findings)
    assert any("checkpoint-200 and checkpoint-1000" in note and "identical" in note for note in comparison.notes)
    with pytest.raises(HeadwiseError, match=r"No revision .* matches 'step\*'"):
        headwise.sweep(plan | {"models": [model | {"revisions": ["step*"]}]}, out=tmp_path / "out")
