import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from scipy import stats

import headwise
from headwise.models.finetuning import search, training
from tests import pairs, tiny

QUICK = {"epochs": 2, "batch_size": 8, "learning_rate": 1e-3, "mixed_precision": False}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs")
    sizes = {"train": 42, "dev": 12, "test": 30}
    return {role: pairs.write(folder / f"{role}.tsv", pairs.rows(n, n)) for role, n in sizes.items()}


def test_it_learns_a_planted_score_and_plain_transformers_gives_the_same_answers(tmp_path):
    def write(name, n):
        return pairs.write(tmp_path / name, [(a, b, 20 * score) for a, b, score in pairs.rows(n, n)])

    torch.manual_seed(0)
    network = transformers.AutoModel.from_config(tiny.network("bert").config)
    before, out = {name: value.clone() for name, value in network.state_dict().items()}, tmp_path / "out"
    options = QUICK | {"epochs": 6, "learning_rate": 3e-3, "tokenizer": tiny.tokenizer("wordpiece"), "out": out}
    result = headwise.finetune_similarity(network, train=write("train.tsv", 200), test=write("test.tsv", 40), **options)
    assert all(torch.equal(value, before[name]) for name, value in network.state_dict().items())

    test = result.tables["predictions"].query("split == 'test'")
    assert (test["predicted"] - test["gold"]).abs().mean() < 10  # a constant is off by 30
    tokenizer = transformers.AutoTokenizer.from_pretrained(out)
    saved = transformers.AutoModelForSequenceClassification.from_pretrained(out)
    plain = [saved(**tokenizer(row.first, row.second, return_tensors="pt")).logits.item() for row in test.itertuples()]
    np.testing.assert_allclose(test["predicted"], plain, rtol=1e-4)
    scores = result.tables["scores"].set_index(["split", "metric"])["value"]
    assert scores["test", "pearson"] == pytest.approx(100 * stats.pearsonr(plain, test["gold"])[0], abs=1e-2)
    assert (result.run["inputs"]["train"]["records"], result.run["inputs"]["dev"]["records"]) == (179, 20)
    assert len(result.tables["copies"]) == 1


@pytest.mark.parametrize("architecture", ["roberta", "modernbert", "gpt2"])
@pytest.mark.usefixtures("undrawn")
@pytest.mark.quick_for("gpt2")
def test_other_architectures_answer_alike_in_a_batch_and_alone(files, tmp_path, architecture):
    options = QUICK | {"epochs": 1, "mixed_precision": True, "out": tmp_path / "out"}
    result = headwise.finetune_similarity(tiny.model(architecture), **files, **options)
    saved = transformers.AutoModelForSequenceClassification.from_pretrained(tmp_path / "out")
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path / "out")
    for row in result.tables["predictions"][:5].itertuples():
        inputs = tokenizer(row.first, " " * (architecture == "gpt2") + row.second, return_tensors="pt")
        assert saved(**inputs).logits.item() == pytest.approx(row.predicted, abs=1e-3)


def steps_taken(monkeypatch, stop_at=None):
    steps, usual = [], training._Watcher.on_step_end

    def counting(self, args, state, control, **named):
        steps.append(state.global_step)
        if len(steps) == stop_at:
            raise KeyboardInterrupt
        usual(self, args, state, control, **named)

    monkeypatch.setattr(training._Watcher, "on_step_end", counting)
    return steps


@pytest.fixture(scope="module")
def unbroken(model_folder, files, tmp_path_factory):
    return headwise.finetune_similarity(model_folder, **files, **QUICK, out=tmp_path_factory.mktemp("unbroken"))


@pytest.mark.usefixtures("undrawn")
@pytest.mark.parametrize(("stop_at", "resumed_from"), [(5, 5), (7, 7), (10, 9)])
@pytest.mark.quick_for(10)
def test_an_interrupted_training_resumes_to_the_same_model(
    unbroken, model_folder, files, tmp_path, monkeypatch, stop_at, resumed_from
):
    monkeypatch.setattr(training, "_SAVE_STEPS", 4)
    steps = steps_taken(monkeypatch, stop_at)
    with pytest.raises(KeyboardInterrupt):
        headwise.finetune_similarity(model_folder, **files, **QUICK, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
    resumed = headwise.finetune_similarity(model_folder, **files, **QUICK, out=tmp_path / "out")
    assert steps[stop_at:] == list(range(resumed_from, 13))
    for name in "predictions", "learning_curve":
        pd.testing.assert_frame_equal(resumed.tables[name], unbroken.tables[name])


@pytest.mark.full
def test_a_search_prunes_chooses_on_dev_and_resumes(model_folder, files, tmp_path, monkeypatch):
    def searched(n, **changes):
        return headwise.finetune_similarity(model_folder, **files | changes, **QUICK, search=n, out=tmp_path / "out")

    result = searched(7)
    trials = result.tables["trials"]
    assert trials["pruned"].any()
    assert trials.loc[trials["pruned"], "epochs"].max() == 1
    best = trials.loc[trials.loc[~trials["pruned"], "dev_score"].idxmax()]
    assert best["chosen"]
    assert best["learning_rate"] == result.run["settings"]["learning_rate"]
    dev = result.tables["scores"].query("split == 'dev' and metric == 'spearman'")["value"].item()
    assert dev == pytest.approx(best["dev_score"])

    trained, usual = [], search.train
    monkeypatch.setattr(search, "train", lambda *given, **named: trained.append(1) or usual(*given, **named))
    longer = searched(8, test=pairs.write(tmp_path / "other.tsv", pairs.rows(9, 9))).tables["trials"]
    assert len(trained) == 1
    pd.testing.assert_frame_equal(longer.drop(columns="chosen")[:7], trials.drop(columns="chosen"))


def test_batches_hold_like_lengths_and_change_with_the_epoch():
    lengths = np.random.default_rng(0).integers(100, size=403)
    first, second = (list(training.LengthSampler(lengths, 8, 0, lambda n=epoch: n)) for epoch in (0, 1))
    assert sorted(first) == list(range(403))
    assert first != second
    assert np.ptp(lengths[first[:400]].reshape(-1, 8), axis=1).max() < 8


@pytest.mark.usefixtures("undrawn")
def test_the_model_is_never_lost_to_another_result(model_folder, files, tmp_path):
    out = tmp_path / "out"
    result = headwise.finetune_similarity(model_folder, **files, **QUICK | {"epochs": 1, "max_length": 16}, out=out)
    assert any(note.endswith("cut to 16 pieces.") for note in result.notes)
    with pytest.raises(headwise.HeadwiseError, match="fine-tuned model"):
        headwise.clusters(out, files["test"], out=out)
    with pytest.raises(headwise.HeadwiseError, match="own folder"):
        headwise.finetune_similarity(out, **files, out=out)
    result.save(tmp_path / "copy")
    headwise.load_result(tmp_path / "copy").save(out)
    assert len(headwise.clusters(out, files["test"], reducer="fast", spacy="none").tables["pairs"]) == 30


@pytest.mark.usefixtures("undrawn")
def test_swapped_pairs_and_shared_sentences_are_noted(model_folder, tmp_path):
    train = pairs.write(tmp_path / "train.tsv", [(f"a {i}", f"b {i}", i) for i in range(8)])
    dev = pairs.write(tmp_path / "dev.tsv", [("b 1", "a 1", 1), ("a 2", "c", 2), ("d", "e", 3)])
    notes = headwise.finetune_similarity(model_folder, train=train, dev=dev, epochs=1, out=tmp_path / "out").notes
    assert [note[:27] for note in notes] == ["In 1 of the 3 dev pairs, a ", "1 of the 3 dev pairs also o"]


@pytest.mark.usefixtures("undrawn")
def test_each_epoch_is_scored_in_float32_under_mixed_precision(model_folder, tmp_path, monkeypatch):
    monkeypatch.setattr("headwise.models.finetuning.training.training_dtype", lambda _: torch.bfloat16)
    seen = []
    monkeypatch.setattr(
        "headwise.studies.finetune_similarity.regression.correlations",
        lambda _, predicted: seen.append(torch.from_numpy(predicted)) or {"pearson": 0.0, "spearman": 0.0},
    )
    train = pairs.write(tmp_path / "train.tsv", pairs.rows(24))
    headwise.finetune_similarity(model_folder, train=train, epochs=2, out=tmp_path / "out")
    assert len(seen) == 2 and not any(torch.equal(scores, scores.bfloat16().double()) for scores in seen)
