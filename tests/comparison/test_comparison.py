import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import headwise
from headwise import HeadwiseError
from headwise.comparison import pairing, runs
from headwise.comparison.page import findings
from headwise.report.long_names import shortened, width_of
from headwise.runs.study_comparison import Extract, StudyComparison, means
from headwise.stats.correlation import between_runs
from headwise.studies.heads import shared_heads as heads
from tests import tiny
from tests.sentences import load_sample
from tests.trees import write
from tools.reference.declarations import undeclared


@pytest.fixture(scope="module")
def results(english):
    corpora = {"en": english, "es": load_sample("es")}
    return {
        (name, language): headwise.heads(replace(tiny.model(name), name=name), corpus, min_arcs=20)
        for name in ("bert", "roberta")
        for language, corpus in corpora.items()
    }


def best(result):
    rows = result.tables["best_heads"].query("signal == 'norm' and direction == 'to_governor' and count >= 20")
    return rows.set_index("relation").drop("punct")


def test_on_one_corpus_differences_are_those_of_the_results_and_correlations_are_scipys(results):
    one, other = results["bert", "en"], results["roberta", "en"]
    compared = headwise.compare([one, other])
    assert not compared.notes
    differences = compared.tables["differences"].set_index("part")["difference"]
    expected = best(other)["held_out_accuracy"] - best(one)["held_out_accuracy"]
    np.testing.assert_allclose(differences[expected.index], expected, atol=1e-9)
    every = one.tables["best_heads"].query("signal == 'norm' and direction == 'to_governor' and relation != 'punct'")
    assert compared.tables["headlines"]["value"][0] == pytest.approx(np.average(every["gain"], weights=every["count"]))
    row = compared.tables["correlations"].set_index("metric").loc["gain"]
    plain = stats.pearsonr(best(one)["gain"], best(other)["gain"])
    assert [row.correlation, row.low, row.high] == pytest.approx(
        100 * np.array([plain.statistic, *plain.confidence_interval()]), abs=0.01
    )
    assert list(compared.tables["gains"].query("run == 'bert'")["depth"]) == list(100 * best(one)["layer"] / 3)


def test_different_corpora_are_warned_of_and_never_paired(results):
    compared = headwise.compare(list(results.values()))
    assert "not comparable" in compared.notes[0]
    pairs = compared.tables["differences"].query("part == 'all'")
    assert [
        (a.split(" · ")[1], b.split(" · ")[1]) for a, b in zip(pairs["first_run"], pairs["second_run"], strict=True)
    ] == [
        ("the English sample",) * 2,
        ("the Spanish sample",) * 2,
    ]
    shared = compared.tables["shared_heads"].query("run == 'bert · the Spanish sample'").set_index("relation")
    english = best(results["bert", "en"]).loc[shared.index]
    assert shared[["layer", "head"]].equals(english[["layer", "head"]])


def test_runs_are_paired_by_content_whatever_the_order_and_a_few_missing_sentences(results, english):
    other = replace(english, name="shuffled", sentences=english.sentences[:1:-1])
    compared = headwise.compare([results["bert", "en"], headwise.heads(tiny.model("bert"), other, min_arcs=20)])
    assert set(map(tuple, compared.tables["differences"][["count", "left_out"]].to_numpy())) == {(78, 2)}
    assert compared.notes == [
        "Some runs lack sentences that others have. Differences are taken on the sentences that both have."
    ]


def test_a_paired_interval_has_the_width_of_the_differences_not_of_the_scores():
    random = np.random.default_rng(0)
    base, change = random.normal(50, 20, 400), random.normal(1, 2, 400)
    items = [
        pd.DataFrame({"key": range(400), "part": "all", "metric": "f1", "sum": x, "count": 1})
        for x in (base, base + change)
    ]
    extracts = [Extract({}, None, [means("", own)]) for own in (items[0], items[1].sample(frac=1, random_state=0))]
    row = pairing.differences(pairing.corpus_groups(extracts), ["a", "b"], 0).iloc[0]
    assert [row.low, row.high] == pytest.approx(stats.ttest_1samp(change, 0).confidence_interval(), abs=0.03)


def test_shared_heads_worked_by_hand():
    def extract(cells):
        table = pd.DataFrame({"relation": ["det"], "offset_accuracy": 30.0, "gain": max(cells) - 30.0})
        return Extract(
            {"model": {"layers": 2, "attention_layers": [1, 2], "heads": 2}},
            None,
            [],
            table,
            {"det": np.array(cells, float)},
        )

    maps = {"en": [0, 10, 90, 20], "fr": [0, 10, 80, 20], "zh": [0, 70, 40, 50]}
    table = heads.shared_heads({"m": {name: extract(cells) for name, cells in maps.items()}})
    assert table[["layer", "head", "same_head", "rank", "gain"]].to_numpy().tolist() == [
        [2, 1, True, 1, 60],
        [2, 1, True, 1, 50],
        [2, 1, False, 3, 10],
    ]
    assert table["map_correlation"][2] == pytest.approx(100 * np.corrcoef(maps["zh"], [0, 10, 85, 20])[0, 1])


@pytest.mark.parametrize(
    ("models", "names", "steps"),
    [
        ([("a/bert", None, 0), ("b/bert", None, 0)], ["a/bert", "b/bert"], [-1, -1]),
        ([("/home/bob/a/bert", None, 0), (r"C:\Users\bob\b\bert", None, 0)], ["a/bert", "b/bert"], [-1, -1]),
        ([("/bob/a/last/bert", None, 0), ("/bob/last/bert", None, 0)], ["a/last/bert", "bob/last/bert"], [-1, -1]),
        ([("/home/bob/a/bert", None, 0), ("bert", None, 0)], ["a/bert", "bert"], [-1, -1]),
        ([("a/bert", None, 0), ("a/bert", None, 1)], ["seed 0", "seed 1"], [-1, -1]),
        ([("a/bert", None, 0)] * 2, ["bert", "run 2"], [-1, -1]),
        ([("x/pythia", "step512", 0), ("x/pythia", None, 0)], ["step512", "pythia"], [512, -1]),
        ([("g/berts-step_20k", None, 0), ("g/berts-step_0k", None, 0)], ["step_20k", "step_0k"], [20000, 0]),
        ([("r/checkpoint-5/", None, 0), ("s/checkpoint-5", None, 0)], ["r", "s"], [5, 5]),
    ],
)
def test_runs_are_named_by_what_tells_them_apart(models, names, steps):
    about = {"layers": 1, "heads": 1, "weights": "", "dtype": "float32", "masks": [], "edits": [], "causal": False}
    reading = dict.fromkeys(["start_token", "start_token_added", "prompt", "chat", "spacing"])
    given = [
        {
            "study": "heads",
            "settings": {},
            "inputs": {},
            "reading": reading,
            "seed": seed,
            "model": about | {"name": name, "revision": at},
        }
        for name, at, seed in models
    ]
    table = runs.describe(StudyComparison(given), [0, 0])
    assert (list(table["run"]), list(table["step"].fillna(-1))) == (names, steps)


def test_tasks_are_ordered_by_depth_relative_to_each_model():
    depths = {"a": [10, 20, 30, 40], "b": [15, 60, 50, 90]}
    order = pd.DataFrame(
        [(run, task, x) for run, own in depths.items() for task, x in enumerate(own)], columns=["run", "task", "depth"]
    )
    assert between_runs(order, "task", ["depth"], "spearman")["correlation"].item() == pytest.approx(80)


def test_heads_are_shared_only_by_the_same_weights_on_other_sentences(results, english):
    one = results["bert", "en"]
    namesake = headwise.heads(replace(tiny.model("electra"), name="bert"), load_sample("es"), min_arcs=20)
    part = headwise.heads(tiny.model("bert"), english, limit=60, min_arcs=20, direction="from_governor")
    compared = headwise.compare([one, namesake, part])
    assert compared.tables["shared_heads"].empty
    assert "made with other values" in compared.notes[0] and "shares sentences with another corpus" in compared.notes[1]
    assert (
        "other weights"
        in headwise.inspect(
            tiny.network("bert", seed=1), "a b", tokenizer=tiny.tokenizer("wordpiece"), heads=one
        ).notes[0]
    )
    assert not headwise.inspect(tiny.model("bert"), "a b", heads=one).notes


def test_what_else_differs_between_two_runs_is_said(english, tmp_path):
    test = write(tmp_path / "test", english.without(dict.fromkeys(range(45), "")))

    def run(n, names, **options):
        train = write(tmp_path / str(n), english.first(n))
        tasks = [headwise.load_task(name, kind="dependencies", train=train, test=test, **options) for name in names]
        return headwise.layers(tiny.model("bert"), tasks, epochs=1)

    base = run(10, "ab")
    assert headwise.compare([base, run(10, "ba")]).notes == []
    assert "settings (unscored and training data)" in headwise.compare([base, run(12, "a", unscored=["det"])]).notes[0]


def test_a_model_without_norms_is_compared_by_attention(results):
    one = results["bert", "en"]
    other = replace(
        one,
        run=one.run | {"model": one.run["model"] | {"signals": ["attention"]}},
        arrays={"predictions": one.arrays["predictions"][:, :1]},
    )
    assert headwise.compare([one, other]).run["settings"]["signal"] == "attention"


def test_what_cannot_be_compared_is_refused(results, tmp_path):
    one = results["bert", "en"]
    one.save(tmp_path / "one")
    for given, options, message in [
        ([one], {}, "at least two"),
        ([one, headwise.inspect(tiny.model("bert"), "a b")], {}, "heads and inspect cannot"),
        ([one, tmp_path / "none"], {}, "no such folder"),
        ([one, tmp_path / "one"], {"out": tmp_path / "one"}, "would be lost"),
    ]:
        with pytest.raises(HeadwiseError, match=message):
            headwise.compare(given, **options)


def test_a_decoder_beside_an_encoder_is_warned_of(results, english):
    decoder = headwise.heads(tiny.model("gpt2"), english, min_arcs=20)
    assert any("decoders" in note for note in headwise.compare([results["bert", "en"], decoder]).notes)


def test_the_findings_claim_no_run_that_lacks_the_relation(results):
    compared = headwise.compare(list(results.values()))
    gains = compared.tables["gains"]
    gains["verdict"] = np.where(gains["relation"] == "det", "above", "unclear")
    assert re.search(r"\(det\), .* in every run\.", findings(compared)[1].text)
    compared.tables["gains"] = gains.drop(gains.index[gains["relation"] == "det"][0])
    assert re.search(r"\(det\), .* in every run that can test it\.", findings(compared)[1].text)


def test_long_names_keep_what_tells_them_apart():
    run = "an-organisation/a-model-with-a-very-long-name-seed{}-on-deduplicated-text-and-more · checkpoint-{}"
    names = [run.format(seed, step) for seed in (1, 2) for step in (500, 1500)]
    short = shortened([*names, "bert"], 240)
    assert short.pop("bert") == "bert" and len(set(short.values())) == 4
    for name, label in short.items():
        assert width_of(label) <= 240 and label.endswith(name.rpartition(" ")[2])


@pytest.mark.parametrize("pixels", [110, 150, 250])
def test_what_all_names_share_is_cut_first(pixels):
    names = {f"rule-generated pairs from ud:{own}/a-long-split": own for own in ("Welsh-CCG", "Irish-IDT")}
    for name, label in shortened(names, pixels).items():
        assert names[name] in label and width_of(label) <= pixels
    assert shortened(names, 500) == {name: name for name in names}


@pytest.mark.parametrize(
    ("verdict", "left_out", "said"),
    [
        ("below", 0, "is clearly higher for “bert” (12.0 points) than for “roberta” (7.0 points)."),
        ("unclear", 0, "does not differ clearly between “bert” (12.0 points) and “roberta” (7.0 points)."),
        ("below", 3, "is 4.0 points higher for “bert” than for “roberta” on the sentences that both have, which is a"),
        ("none", 0, "ranges from 7.0 points for “roberta” to 12.0 points for “bert”, but the scores vary too little"),
    ],
)
def test_the_answer_says_which_run_is_higher(two_runs, verdict, left_out, said):
    tables = dict(two_runs.tables)
    tables["headlines"] = tables["headlines"].assign(value=lambda rows: rows["run"].map({"bert": 12, "roberta": 7}))
    tables["differences"] = tables["differences"].assign(difference=-4.0, verdict=verdict, left_out=left_out)
    assert replace(two_runs, tables=tables).summary[0].startswith(f"The gain over the usual-distance baseline {said}")


@pytest.fixture(scope="module")
def two_runs(results):
    return headwise.compare([results["bert", "en"], results["roberta", "en"]])


def test_its_tables_and_columns_are_declared(two_runs):
    assert undeclared("compare", two_runs.tables) == []
