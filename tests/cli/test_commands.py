import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import transformers

import headwise
from headwise.cli import main
from headwise.cli.destination import destination
from headwise.models.loading import loader
from tests import pairs, squad, tiny
from tests.trees import treebank, write


@pytest.fixture
def run(monkeypatch, capsys, tmp_path, english, model_folder):
    """Runs a command line in a folder with two treebanks; gives the exit status and all that it printed."""
    monkeypatch.chdir(tmp_path)
    write(Path("train.conllu"), english.first(16))
    write(Path("test.conllu"), replace(english, sentences=english.sentences[70:]))

    def run(line):
        monkeypatch.setattr(
            sys, "argv", ["headwise", *(str(model_folder) if x == "MODEL" else x for x in line.split())]
        )
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, " ".join("".join(capsys.readouterr()).split())

    return run


@pytest.mark.usefixtures("undrawn")
def test_heads_writes_a_whole_result_and_never_over_an_earlier_one_unasked(run):
    for folder in "heads-tiny-bert-train", "heads-tiny-bert-train-2":
        status, printed = run("heads MODEL train.conllu --limit 5 --min-arcs 4")
        assert status == 0
        assert f"Report: {Path('headwise-results', folder, 'report.html')}" in printed
    result = headwise.load_result(Path("headwise-results", folder))
    assert result.findings[0] in printed
    assert result.run["inputs"]["treebank"]["records"] == 5
    assert list(result.run["inputs"]["treebank"]["sha256"]) == ["train.conllu"]


@pytest.mark.usefixtures("undrawn")
def test_fine_tuning_for_similarity_and_then_clusters_with_parses(run, english):
    texts = [" ".join(words) for words in english.texts[:16]]
    pairs.write(Path("pairs.tsv"), [(texts[i % 16], texts[i // 2], i % 5) for i in range(24)])
    assert run("finetune similarity MODEL --train pairs.tsv --columns 1,2,3 --epochs 1 --out tuned")[0] == 0
    status, printed = run(
        "clusters tuned pairs.tsv --parses train.conllu --reducer fast --k 3 --remove-length --out out"
    )
    assert status == 0
    assert "too few sentence pairs to test" in printed
    assert headwise.load_result("out").run["settings"]["remove_length"]
    assert headwise.load_result("out").tables["pairs"]["structure"].between(0.01, 1).all()


@pytest.mark.usefixtures("undrawn")
def test_fine_tuning_for_questions_and_then_asking(run):
    squad.write(Path("q.json"), squad.planted(12, 0))
    assert run("finetune questions MODEL --train q.json --epochs 1 --out tuned")[0] == 0
    assert run("questions tuned --data q.json --language en --out out")[0] == 0
    for line, cause in [
        ("questions tuned", "Give one of --data"),
        ("questions tuned --data q.json --heads out", "go with --treebank"),
        ("questions tuned --treebank train.conllu --language de", "There are templates for en and es"),
        ("questions tuned --treebank train.conllu --heads out", "needs a result of `headwise heads`"),
        ("ablate tuned train.conllu", "no trained language-model head"),
        ("ablate tuned train.conllu --removed 1-4", "whole numbers"),
        ("ablate tuned train.conllu --relation dobj", "no relation 'dobj'"),
    ]:
        status, printed = run(line)
        assert (status, cause in printed) == (2, True), printed


def test_ablate(run):
    tiny.save(Path("masked"), auto=transformers.AutoModelForMaskedLM)
    assert run("ablate masked train.conllu --relation det --removed 0,3 --replace mean --out out")[0] == 0
    assert set(headwise.load_result("out").tables["ablation"]["removed"]) == {0, 3}


def test_two_runs_at_once_get_a_folder_each(run):
    with destination(None, "same") as one, destination(None, "same") as other:
        assert (one.name, other.name) == ("same", "same-2")


def test_probe_and_the_cache(run):
    assert run("probe MODEL --train train.conllu --test test.conllu --resilience --min-arcs 15 --out out")[0] == 0
    assert run("cache")[1].count("word-level maps") == 2
    assert "deleted" in run("cache --clear")[1]
    assert "word-level maps" not in run("cache")[1]


def test_layers_encodes_the_same_text_once_for_all_the_tasks_of_a_plan(run):
    for name in "train", "test":
        texts = headwise.load_treebank(f"{name}.conllu").texts
        records = [
            {"text": " ".join(words), "targets": [{"span1": [0, 2], "label": str(len(words) % 2)}]} for words in texts
        ]
        Path(f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
    Path("plan.toml").write_text(
        '[tasks.dependencies]\ntrain = "train.conllu"\ntest = "test.conllu"\n'
        '[tasks.parity]\ntrain = "train.jsonl"\ntest = "test.jsonl"'
    )
    assert run("layers MODEL --tasks plan.toml --epochs 1 --code-length --lexical --out out")[0] == 0
    assert run("cache")[1].count("hidden states") == 2
    assert (
        run("layers MODEL --task parity --train train.jsonl --test test.jsonl --epochs 1 --lexical --out one")[0] == 0
    )
    together, alone = (
        headwise.load_result(name).tables["layer_scores"].query("task == 'parity'") for name in ("out", "one")
    )
    assert together["f1"].tolist() == alone["f1"].tolist()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("heads MODEL absent.conllu", "absent.conllu: no such file"),
        ("heads MODEL broken.conllu", "broken.conllu, line 3: the governor 9 is out of range"),
        ("heads MODEL train.conllu --out test.conllu", "is not a headwise result"),
        ("heads MODEL train.conllu --signal loud", "signal must be one of attention, norm"),
        ("heads MODEL train.conllu --limit 0", "limit must be at least 1"),
        ("heads MODEL train.conllu --seed -1", "seed must be at least 0"),
        ("heads MODEL train.conllu --min-arcs 5000", "Lower --min-arcs"),
        ("heads MODEL train.conllu --device abacus", "no device 'abacus'"),
        ("demo --language fr", "language must be one of en, es"),
        ("probe MODEL --train train.conllu --test broken.conllu", "--skip-invalid"),
        ("probe MODEL --train . --test test.conllu --skip-invalid", "train and test are read from the same place"),
        ("heads MODEL train.conllu --limit 100000000000000000000", "limit must be"),
        ("layers MODEL --task pos", "Give --task and --test"),
        ("layers MODEL --task Mood --train train.conllu --test test.conllu", "Mood"),
        ("report .", "not a headwise result"),
    ],
)
def test_a_mistake_gets_one_message_before_the_model_loads(run, monkeypatch, line, message):
    monkeypatch.setattr(loader, "load", None)
    write(Path("broken.conllu"), treebank("a/9/dep"))
    status, printed = run(line)
    assert status == 2
    assert printed.count("Error: ") == 1
    assert message in printed
    assert not list(Path().glob("headwise-results/*"))


def test_the_terminal_shows_users_text_as_typed(run):
    write(Path("[bold]\x1b[2J.conllu"), treebank("a/9/dep"))
    assert "[bold]\\x1b[2J.conllu, line 3" in run("heads MODEL [bold]\x1b[2J.conllu")[1]


@pytest.mark.parametrize(
    ("command", "switch"), [("", "--version"), ("report", "--paper"), ("cache", "--clear"), ("atlas", "--dry-run")]
)
def test_the_help_shows_no_value_after_a_switch(run, command, switch):
    status, text = run(f"{command} --help")
    assert status == 0 and text.partition(f" {switch} ")[2][0].isupper()


def test_help_and_report_never_import_torch(run):
    run("heads MODEL train.conllu --limit 5 --min-arcs 4 --out out")
    page = Path("out/report.html").read_bytes()
    Path("out/report.html").unlink()
    for line, banned in (["--help"], ["torch", "numpy"]), (["report", "out"], ["torch", "transformers"]):
        script = f"import sys; sys.modules.update(dict.fromkeys({banned})); from headwise.cli import main; main()"
        subprocess.run([sys.executable, "-c", script, *line], check=True, capture_output=True)
    assert Path("out/report.html").read_bytes() == page


@pytest.mark.usefixtures("undrawn")
@pytest.mark.full
def test_sweep_then_compare_and_inspect(run, model_folder):
    tiny.save(Path("broken")).joinpath("model.safetensors").write_text("")
    plan = f'study = "heads"\nmodels = ["{model_folder}", "broken"]\ncorpora = ["train.conllu", "test.conllu"]\n'
    Path("plan.toml").write_text(plan)
    status, said = run("sweep plan.toml --out all --limit 6")
    assert status == 1 and "2 done, 2 failed" in said and "Failed:" in said and "not comparable" in said
    assert run("compare all --signal attention")[0] == 0
    assert headwise.load_result("headwise-results/compare").run["settings"]["signal"] == "attention"
    assert run("inspect MODEL [bold] other --pair second --heads all/tiny-bert__train --head 2-1 --out one")[0] == 0
    assert headwise.load_result("one").run["settings"]["wordings"] == [["[bold]", "second"], ["other", "second"]]


def test_a_named_corpus_leaves_no_dash_at_the_end_of_its_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with destination(None, "judge", "org/gpt2", "blimp:") as folder:
        assert folder.name == "judge-gpt2-blimp"
