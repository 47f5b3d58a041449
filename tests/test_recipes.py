"""The manual's recipes, as typed, on tiny models."""

import pytest
import transformers

import headwise
from tests import tiny
from tests.agreement.spanish import spanish
from tests.manual import blocks


@pytest.mark.full
def test_the_recipes_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    treebank = spanish(tmp_path)
    _, *recipes = (code for page, code in blocks("python") if page == "recipes.md")
    names = {"headwise": headwise, "treebank": treebank}
    for seed, name in enumerate(("base", "tuned")):
        names[name] = tiny.save(name, "llama", auto=transformers.AutoModelForCausalLM, seed=seed)
    for code in recipes:
        exec(code, names)
    assert len(recipes) == 5 and (tmp_path / "tuning/report.html").exists()
    subjects = sum(tree.relations.count("nsubj") for tree in treebank.sentences)
    assert list(names["attends"].groupby("by")["count"].sum()) == [subjects, subjects]
    assert names["behaves"]["count"].sum() == len(names["judged"].tables["judgements"]) > 0
    assert list(names["curve"].index) == [0, 10, 20]
    effects = names["effects"]
    assert list(effects["items"]) == [12] * 4 and effects["verdict"].iloc[-1] in ("none", "unclear")
    assert (
        abs(effects["value"].iloc[-1]) < 1e-4 < abs(effects["value"].iloc[0])
    )  # nothing reads the subject's last state
    backward = sum(0 < governor <= at for tree in treebank.sentences for at, governor in enumerate(tree.governors))
    assert names["means"]["attention", "count"].sum() == backward
