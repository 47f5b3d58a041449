"""No GPU is needed: a hook raises CUDA's error for any batch that is too large."""

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from safetensors.torch import load_file

import headwise
from headwise.models.loading.loader import adopt
from headwise.studies.layers import probe
from tests import pairs, squad, tiny
from tests.trees import write

NO_DROPOUT = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}


@pytest.fixture
def small_gpu(tmp_path, monkeypatch):
    """Call it with the most sentences that fit. The failure comes late in the pass, after layers have been read."""
    hooks, failures = [], []

    def limit(most):
        def check(module, given):
            if type(module).__name__ == "BertOutput" and len(given[0]) > most:
                limit.calls += 1
                if limit.calls % 2 == 0:
                    failures.append(len(given[0]))
                    raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

        limit.calls = 0
        monkeypatch.setenv("HEADWISE_CACHE", str(tmp_path / "another cache"))
        hooks.append(torch.nn.modules.module.register_module_forward_pre_hook(check))
        return failures

    yield limit
    for hook in hooks:
        hook.remove()


@pytest.mark.parametrize("study", ["heads", "clusters", "ablate", "questions"])
@pytest.mark.quick_for("heads", "questions")
def test_a_pass_goes_on_in_smaller_batches_to_the_same_numbers(study, small_gpu, english, tmp_path):
    kinds = {"ablate": transformers.AutoModelForMaskedLM, "questions": transformers.AutoModelForQuestionAnswering}
    model = adopt(tiny.network("bert", kinds.get(study, transformers.AutoModel)), tiny.tokenizer("wordpiece"))
    scored, asked = (
        pairs.write(tmp_path / "p.tsv", pairs.rows(24)),
        squad.write(tmp_path / "q.json", squad.planted(12, 0)),
    )
    run = {
        "heads": lambda: headwise.heads(model, english).tables["attention_profile"].iloc[:, :-2],
        "clusters": lambda: headwise.clusters(model, scored, reducer="fast", spacy="none", k=2).tables["code_effects"],
        "ablate": lambda: headwise.ablate(
            model, english, removed=[2], arcs=9, relations=["det"], replace="mean"
        ).tables["ablation"],
        "questions": lambda: headwise.questions(model, data=asked).tables["answers"],
    }[study]
    whole, failures = run(), small_gpu(3)
    pd.testing.assert_frame_equal(run(), whole, atol=1e-3)
    assert failures


@pytest.mark.usefixtures("undrawn")
def test_fine_tuning_keeps_its_batch_size_by_adding_up_gradients(small_gpu, tmp_path):
    model, scored = tiny.save(tmp_path / "model", **NO_DROPOUT), pairs.write(tmp_path / "p.tsv", pairs.rows(40))

    def weights(out):
        options = {"epochs": 1, "batch_size": 11, "learning_rate": 1e-3, "mixed_precision": False}
        headwise.finetune_similarity(model, train=scored, out=tmp_path / out, **options)
        return load_file(tmp_path / out / "model.safetensors")["bert.encoder.layer.0.output.dense.weight"]

    whole, failures = weights("whole"), small_gpu(4)
    torch.testing.assert_close(weights("halved"), whole, atol=2e-5, rtol=0)
    assert failures and not torch.allclose(
        whole, load_file(model / "model.safetensors")["encoder.layer.0.output.dense.weight"], atol=1e-3
    )


@pytest.mark.full
def test_edge_probes_train_on_in_parts(english, tmp_path, monkeypatch):
    files = {
        "train": write(tmp_path / "a", english.first(40)),
        "test": write(tmp_path / "b", english.without(dict.fromkeys(range(40), ""))),
    }
    forward, failures = probe.EdgeProbes.forward, []

    def run(most, cache):
        def cramped(self, batch, dtype, dropout=None):
            if len({sentence for sentence, _ in batch.targets}) > most:
                failures.append(most)
                raise torch.OutOfMemoryError("CUDA out of memory.")
            return forward(self, batch, torch.float32)

        monkeypatch.setattr(probe.EdgeProbes, "forward", cramped)
        monkeypatch.setenv("HEADWISE_CACHE", str(tmp_path / cache))
        return headwise.layers(tiny.model("bert"), headwise.load_task("dependencies", **files), epochs=4).tables

    whole, halved = run(99, "one"), run(9, "two")
    assert failures == [9, 9]
    np.testing.assert_allclose(halved["layer_scores"]["mix_weight"], whole["layer_scores"]["mix_weight"], atol=1e-4)


def test_if_one_sentence_does_not_fit_the_message_says_what_to_do(small_gpu, english):
    model = tiny.model("bert")
    small_gpu(0)
    with pytest.raises(headwise.HeadwiseError, match=r"memory ran out.*--dtype bfloat16"):
        headwise.heads(model, english)
