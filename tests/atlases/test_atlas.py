"""`atlas` from its inputs to its tables and pages. Every test of `whole` is here, so that one worker makes it."""

import json
import re
import shutil
import subprocess
import sys
import time
import unicodedata
from collections import Counter
from dataclasses import replace
from functools import wraps
from urllib.parse import unquote

import pandas as pd
import pytest
import typer

import headwise
from headwise import HeadwiseError, HeadwiseWarning, cli
from headwise.agreement import pairs
from headwise.atlases import running
from headwise.atlases.ledger import Ledger
from headwise.atlases.questions import QUESTIONS
from headwise.corpora.treebanks import treebank as treebanks
from headwise.errors import quote
from headwise.models.loading import loader
from headwise.models.passes import batches
from headwise.models.states.kept_states import KeptStates
from headwise.runs.copies import Copies
from headwise.sweeps import worker
from tests.atlases.links import numbers_lost
from tests.browser import fits
from tests.corpora.named.mirror import UD, tarred
from tests.legibility import faults_of
from tests.sentences import load_sample
from tests.trees import treebank as made_treebank
from tests.trees import write
from tools.reference.declarations import undeclared


def scores(atlas, model, treebank):
    return atlas.tables["atlas"].query("model == @model and treebank == @treebank").set_index("measure")


def run_command(monkeypatch, *words):
    monkeypatch.setattr(sys, "argv", ["headwise", *map(str, words)])
    with pytest.raises(SystemExit) as ended:
        cli.main()
    return ended.value.code


@pytest.fixture
def copy(whole, tmp_path):
    return shutil.copytree(whole.folder, tmp_path / "copy")


def test_its_numbers_are_those_of_the_studies_run_alone(whole, inputs, undrawn):
    model, treebank, found = (
        inputs / "masked",
        inputs / "es_gsd-ud-test.conllu",
        scores(whole, "masked", "Spanish-GSD/test"),
    )
    heads = headwise.heads(model, treebank, sample=40, direction="best", distinct=True).metrics
    judge = headwise.judge(model, treebank=treebank, sample=16, scoring="target").metrics
    trees = headwise.trees(model, test=treebank, sample=40).metrics
    expected = heads["accuracy"], trees["uuas"], judge["accuracy"]
    assert list(found.loc[["attends", "encodes", "behaves"], "value"]) == pytest.approx(expected)
    assert list(found.loc[["attends", "attends_rule"], "gain"]) == pytest.approx([heads["gain"], heads["rule_gain"]])
    drawn = headwise.load_treebank(treebank).sample(40, 0)
    assert found.at["pieces_per_word", "value"] == headwise.check(model, drawn).tokenization["pieces_per_word"]
    assert set(found["language"]) == {"Spanish"} and set(found["family"]) == {"Indo-European"}
    saved = pd.read_csv(whole.folder / "tables/atlas.csv")
    assert list(saved)[:7] == ["model", "treebank", "measure", "value", "low", "high", "baseline"]


@pytest.mark.full
def test_trees_reads_the_states_of_the_pass_of_heads_and_has_its_own_numbers(inputs, tmp_path, monkeypatch, undrawn):
    sentences = load_sample("en").sentences[:40]
    repeats = [replace(tree, id=f"again-{tree.id}") for tree in sentences[:20]]
    write(path := tmp_path / "repeats.conllu", headwise.load_treebank([*sentences, *repeats]))
    taken, take = [], KeptStates.take
    monkeypatch.setattr(KeptStates, "take", lambda *given: taken.append(states := take(*given)) or states)
    monkeypatch.setattr(batches, "CPU_BUDGET", 256)
    atlas = headwise.atlas(inputs / "headless", treebank=path, sample=30, out=tmp_path / "atlas")
    assert len(taken) > 1 and all(states is not None for states in taken)
    alone = {
        "heads": headwise.heads(inputs / "headless", path, sample=30, direction="best", word_blind=True, distinct=True),
        "trees": headwise.trees(inputs / "headless", test=path, sample=30, distance_only=True),
    }
    for study, result in alone.items():
        shared = headwise.load_result(atlas.folder / "runs" / study / "headless__repeats")
        assert set(shared.tables) == set(result.tables) and len(shared.tables["copies"]) == 20
        for name, table in result.tables.items():
            pd.testing.assert_frame_equal(shared.tables[name], table, check_exact=True)


def test_a_treebank_is_read_once_and_as_the_user_asks(inputs, tmp_path, monkeypatch, undrawn):
    text = (inputs / "es_gsd-ud-test.conllu").read_text(encoding="utf-8")
    (path := tmp_path / "decomposed.conllu").write_text(unicodedata.normalize("NFD", text), encoding="utf-8")
    assert not unicodedata.is_normalized("NFD", text)
    calls = Counter()

    def count(module, name):
        function = getattr(module, name)
        counting = wraps(function, updated=())(
            lambda *given, **named: calls.update([name]) or function(*given, **named)
        )
        monkeypatch.setattr(module, name, counting)

    count(treebanks, "load_treebank")
    count(pairs, "Language")
    atlas = headwise.atlas(inputs / "masked", treebank=path, sample=20, normalize=False, out=tmp_path / "atlas")
    assert calls == {"load_treebank": 1, "Language": 2}  # all pairs, and those of subject and verb
    assert set(pd.read_csv(atlas.folder / "runs/sweep.csv")["status"]) == {"done"}


def test_its_tables_and_columns_are_declared(whole):
    assert undeclared("atlas", whole.tables) == []
    assert undeclared("sweep", {"sweep": pd.read_csv(whole.folder / "runs/sweep.csv")}) == []


def test_the_curve_of_attention_is_each_layers_best_heads(whole):
    heads = headwise.load_result(whole.folder / "runs/heads/masked__mine").tables["head_scores"]
    heads = heads.query("signal == 'norm' and relation != 'punct'")
    best = heads.groupby(["layer", "relation"])[["correct", "count"]].max().groupby("layer").sum()
    curve = whole.tables["depth"].query("model == 'masked' and treebank == 'mine' and measure == 'attends'")
    assert list(curve["layer"]) == [1, 2, 3] and list(curve["depth"]) == pytest.approx([100 / 3, 200 / 3, 100])
    # Held out, it is below the score of heads that are chosen on the very sentences, but not by much.
    optimism = (100 * best["correct"] / best["count"]).to_numpy() - curve["value"]
    assert optimism.between(0, 15).all()


def test_a_study_that_does_not_apply_leaves_a_gap_with_its_reason(whole):
    for model, treebank, measure, reason in [
        ("masked", "mine", "behaves", "shows no agreement"),
        ("masked", "mine", "uses", "shows no agreement"),
        ("masked", "mine", "attends_rule", "no parts of speech"),
        ("headless", "Spanish-GSD/test", "behaves", "no trained language-model head"),
    ]:
        gap = scores(whole, model, treebank).loc[measure]
        assert gap[["value", "low", "high", "baseline", "gain"]].isna().all()
        assert (gap["status"], gap["verdict"]) == ("does not apply", "none") and reason in gap["reason"]
    assert set(whole.gaps["status"]) == {"does not apply"}
    assert "shows no agreement" in (whole.folder / "languages/mine.html").read_text(encoding="utf-8")


@pytest.mark.full
def test_killed_halfway_and_run_again_it_gives_the_same_tables(whole, inputs, tmp_path, monkeypatch, capsys, undrawn):
    treebanks, out = [inputs / "es_gsd-ud-test.conllu", inputs / "mine.conllu"], tmp_path / "killed"
    words = ["atlas", inputs / "masked", "--treebank", *treebanks, "--sample", "40", "--out", out]
    process = subprocess.Popen([sys.executable, "-m", "headwise", *words], stderr=subprocess.DEVNULL)
    while not list(out.glob("runs/*/*/run.json")):
        assert process.poll() is None
        time.sleep(0.05)
    process.kill()
    process.wait()
    waiting = headwise.load_atlas(out).gaps.query("status == 'waiting'")
    assert 0 < len(waiting) < 6

    loads, load = [], loader.load
    monkeypatch.setattr(loader, "load", lambda checkpoint, *rest: loads.append(checkpoint) or load(checkpoint, *rest))
    assert run_command(monkeypatch, *words) == 0 and len(loads) == 1
    said = capsys.readouterr().err
    assert said.index("finished earlier") < said.index("This will take") < said.index(": done")
    assert said.count("] masked on") == len(waiting) and "This cannot be tested on mine" in said
    assert said.count("nobody has checked them") == 1
    for name, table in headwise.load_atlas(out).tables.items():
        expected = whole.tables[name].query("model == 'masked'") if "model" in table else whole.tables[name]
        pd.testing.assert_frame_equal(table, expected.reset_index(drop=True), check_exact=True, obj=name)


@pytest.mark.full
def test_a_failure_is_a_gap_too_and_is_run_again(whole, copy, inputs, monkeypatch, cache, undrawn):
    shutil.rmtree(copy / "runs/trees/masked__mine")
    words = "atlas", inputs / "masked", "--treebank", inputs / "mine.conllu", "--sample", "40", "--out", copy
    with monkeypatch.context() as patch:
        patch.setattr(worker.Worker, "_run", lambda *_: {}["a word of the corpus"])
        assert run_command(patch, *words) == 1
    failed = headwise.load_atlas(copy)
    assert scores(failed, "masked", "mine").at["encodes", "status"] == "failed"
    assert "a word of" not in (failed.publish(copy / "site").parent / "tables/atlas.csv").read_text(encoding="utf-8")
    assert run_command(monkeypatch, *words) == 0
    assert not list(cache.glob("entry-*/*"))
    # The pairs that this command did not name are still there.
    assert list(headwise.load_atlas(copy).tables["atlas"]["value"].fillna(-1)) == list(
        whole.tables["atlas"]["value"].fillna(-1)
    )


@pytest.mark.parametrize(
    ("given", "was", "now"),
    [
        ({}, "--sample 40", "--sample 500"),
        ({"sample": 40, "seed": 3, "limit": 50}, "--seed 0 and --limit 400", "--seed 3 and --limit 50"),
        ({"sample": 40, "dtype": "bfloat16"}, "--dtype float32", "--dtype bfloat16"),
    ],
)
def test_other_settings_on_its_own_folder_are_refused_before_any_work(copy, inputs, monkeypatch, given, was, now):
    before = {path: path.read_bytes() for path in copy.rglob("*.json")}
    monkeypatch.delattr(running, "make_plan")
    settings = dict(given)
    model = headwise.Checkpoint(inputs / "masked", dtype=settings.pop("dtype", "float32"))
    with pytest.raises(HeadwiseError, match=f"was made with {was}, and this command has {now}. Give the same"):
        headwise.atlas(model, treebank=inputs / "mine.conllu", out=copy, **settings)
    assert {path: path.read_bytes() for path in copy.rglob("*.json")} == before


def test_other_settings_are_refused_without_the_ledger_too(copy, inputs):
    (copy / "atlas.json").unlink()
    with pytest.raises(HeadwiseError, match="made with --seed 0, and this command has --seed 1"):
        headwise.atlas(inputs / "masked", treebank=inputs / "mine.conllu", sample=40, seed=1, out=copy, dry_run=True)


def test_an_atlas_of_an_earlier_release_is_made_again_and_not_refused_for_its_defaults(copy, inputs, undrawn):
    ledger = json.loads((copy / "atlas.json").read_text()) | {"format_version": 1}
    ledger["settings"]["normalize"] = False
    (copy / "atlas.json").write_text(json.dumps(ledger))
    file = copy / "runs/heads/masked__mine/run.json"
    file.write_text(earlier := json.dumps(json.loads(file.read_text()) | {"cell": {"key": "old", "corpus": "mine"}}))
    command = {"treebank": inputs / "mine.conllu", "out": copy}
    with pytest.raises(HeadwiseError, match="made with --sample 40"):
        headwise.atlas(inputs / "masked", **command)
    headwise.atlas(inputs / "masked", sample=40, dry_run=True, **command)
    assert file.read_text() == earlier
    with pytest.warns(HeadwiseWarning, match="corrects some numbers.*heads/masked__mine"):
        again = headwise.atlas(inputs / "masked", sample=40, **command)
    assert (copy / "runs/outdated-1/heads/masked__mine/run.json").read_text() == earlier
    assert len(again.tables["treebanks"]) == 2 and scores(again, "masked", "mine").at["attends", "status"] == "done"


def test_an_atlas_without_a_finished_run_takes_other_settings(copy, inputs):
    for study in copy.glob("runs/*/"):
        shutil.rmtree(study)
    other = headwise.atlas(inputs / "masked", treebank=inputs / "mine.conllu", sample=41, out=copy, dry_run=True)
    assert list(other.tables["treebanks"]["sampled"]) == [41]


def test_notes_are_in_the_terminal_and_are_published_without_text_or_paths(copy, inputs, tmp_path, monkeypatch, capsys):
    file = copy / "runs/heads/masked__mine/run.json"
    run = json.loads(file.read_text())
    words = quote("l’été"), quote("n't")
    run["notes"] += [
        f"Skipped 3 of the model's sentences, the first because the governor is {words[0]}, not {words[1]}.",
        f"{inputs / 'mine.conllu'} holds the same sentences as /home/alice/old/spare.conllu.",
    ]
    file.write_text(json.dumps(run))
    assert run_command(monkeypatch, "report", copy, "--publish", tmp_path / "site") == 0
    assert "Note: masked on mine: Skipped 3 of" in capsys.readouterr().err
    published = [
        "Skipped 3 of the model's sentences, the first because the governor is “…”, not “…”.",
        "mine holds the same sentences as spare.conllu.",
    ]
    notes = pd.read_csv(tmp_path / "site/tables/notes.csv")
    assert len(notes) == len(headwise.load_atlas(copy).tables["notes"]) and set(published) <= set(notes["note"])
    assert published[1] in (tmp_path / "site/languages/mine.html").read_text(encoding="utf-8")


def test_earlier_pairs_are_left_out_once_their_treebank_has_changed(copy, inputs):
    ledger = Ledger.load(copy)
    ledger.treebanks["Spanish-GSD/test"].content = "as it was before an edit"
    ledger.save(copy)
    with pytest.warns(HeadwiseWarning) as notes:
        treebank = inputs / "es_gsd-ud-test.conllu"
        other = headwise.atlas(inputs / "masked", treebank=treebank, sample=40, out=copy, dry_run=True)
    assert str(notes[1].message).endswith(": headless on Spanish-GSD/test.")
    assert set(other.tables["atlas"]["model"]) == {"masked"} and len(other.tables["treebanks"]) == 2


def test_a_namesake_never_replaces_another_model_or_treebank(copy, inputs, tmp_path):
    same = {"models": inputs / "masked", "treebank": inputs / "mine.conllu", "sample": 40, "dry_run": True}
    namesakes = {
        "models": shutil.copytree(inputs / "headless", tmp_path / "masked"),
        "treebank": shutil.copy(inputs / "es_gsd-ud-test.conllu", tmp_path / "mine.conllu"),
    }
    for name, namesake in namesakes.items():
        with pytest.raises(HeadwiseError, match="already uses the name"):
            headwise.atlas(**same | {name: namesake}, out=copy)
    folders = [headwise.atlas(**same | change).folder for change in ({}, {}, namesakes, {"sample": 41})]
    assert folders[0] == folders[1] and len(set(folders)) == 3


@pytest.mark.parametrize(
    "line", ["M N --treebank A B", "--out o --dry-run M N --treebank=A B --seed 1", "--treebank A --treebank B M N"]
)
def test_the_words_after_treebank_are_treebanks_once_a_model_is_named(line):
    typed = typer.main.get_command(cli.app).commands["atlas"].make_context("atlas", line.split()).params
    assert (list(typed["models"]), list(typed["treebank"])) == (["M", "N"], ["A", "B"])


def test_the_published_pages_have_no_text_and_no_path(whole, inputs, tmp_path, monkeypatch, copy):
    assert run_command(monkeypatch, "report", copy, "--publish", tmp_path / "site") == 0
    text = " ".join(path.read_text(encoding="utf-8") for path in (tmp_path / "site").rglob("*") if path.is_file())
    assert "duermen" in (whole.folder / "runs/heads/masked__Spanish-GSD-test/report.html").read_text(encoding="utf-8")
    assert not any(part in text for part in ("duermen", "gato", str(inputs), "runs/"))
    assert "headless has no trained" in text and (tmp_path / "site/models/masked.html").exists()
    for place in copy, tmp_path, inputs:
        with pytest.raises(HeadwiseError, match=r"Publish to another folder|left alone"):
            headwise.load_atlas(copy).publish(place)


def test_what_the_user_edited_or_damaged_is_neither_lost_nor_believed(copy):
    (copy / "tables/atlas.csv").write_text("my notes")
    damaged = copy / "runs/heads/masked__mine/evidence.json"
    damaged.write_text(damaged.read_text().replace("1", "2"))
    with pytest.warns(HeadwiseWarning, match="were moved to"):
        (atlas := headwise.load_atlas(copy)).draw()
    assert (copy / "kept-1/tables/atlas.csv").read_text() == "my notes"
    assert "damaged" in scores(atlas, "masked", "mine").at["attends", "reason"]
    ledger = json.loads((copy / "atlas.json").read_text())
    for text, message in (json.dumps(ledger | {"format_version": 99}), "newer headwise"), ("{", "it is damaged"):
        (copy / "atlas.json").write_text(text)
        with pytest.raises(HeadwiseError, match=message):
            headwise.load_atlas(copy)


def test_mistakes_are_refused_before_anything_is_written(inputs, tmp_path):
    good = {"models": inputs / "masked", "treebank": inputs / "mine.conllu", "out": tmp_path / "out"}
    for mistake, message in [
        ({"treebank": [inputs / "mine.conllu", tmp_path / "none.conllu"]}, "no such file"),
        ({"treebank": inputs / "masked/config.json"}, "config.json"),
        ({"treebank": headwise.load_treebank(inputs / "mine.conllu")}, "as paths or names"),
        ({"models": []}, "at least one"),
        ({"models": inputs / "mine.conllu"}, "is a file"),
        ({"out": inputs}, "left alone"),
        ({"publish": tmp_path / "out"}, "Publish to another folder"),
        ({"workers": 2}, "go with --engine ray"),
        ({"sample": 5}, "at least 20"),
    ]:
        with pytest.raises(HeadwiseError, match=message):
            headwise.atlas(**good | mistake)
    assert not (tmp_path / "out").exists()


def test_a_pattern_leaves_a_gap_for_a_treebank_that_cannot_be_read(inputs, tmp_path, publish):
    files = {"ta_ttb-ud-test.conllu": (inputs / "mine.conllu").read_text(), "README.md": "License: CC0"}
    publish(UD.format("Tamil-TTB", "2.16"), tarred(files))
    with pytest.warns(HeadwiseWarning, match="cannot be read: Tamil-MWTT"):
        atlas = headwise.atlas(inputs / "masked", treebank="ud:tamil-*", out=tmp_path / "out", dry_run=True)
    statuses = atlas.gaps.query("study == 'heads'").set_index("treebank")["status"].to_dict()
    assert statuses == {"Tamil-MWTT": "unreadable", "Tamil-TTB": "waiting"}
    assert set(atlas.tables["treebanks"]["family"]) == {"Dravidian"}


def test_links_lead_from_the_index_to_a_sentence(whole, visit, tmp_path):
    page = visit(shutil.copytree(whole.folder, tmp_path / "moved") / "index.html")
    assert page.locator("#findings .finding").all_inner_texts() == whole.summary and fits(page)
    page.locator("#model-1").get_by_role("link", name="Spanish-GSD/test").click()
    assert page.url.endswith("languages/Spanish.html#t-Spanish-GSD-test--masked") and fits(page)
    assert "headless" in page.locator("figure svg").last.text_content()
    page.locator(".question").first.get_by_role("link", name="Sentences").click()
    sentence = page.locator("#explore .example").first
    sentence.scroll_into_view_if_needed()
    assert re.search("gat|vaca", sentence.inner_text()) and fits(page)


def test_every_link_has_its_file_and_its_section(whole):
    pages = [whole.folder / "index.html", *whole.folder.glob("languages/*"), *whole.folder.glob("models/*")]
    links = [(p, link) for p in pages for link in re.findall(r'(?:href|src)="(?!data:)([^"]*)"', p.read_text("utf-8"))]
    linked = {link.partition("#")[0].removeprefix("../") for _, link in links if "runs/" in link}
    assert linked == {report.relative_to(whole.folder).as_posix() for report in whole.folder.glob("runs/*/*/*.html")}
    assert {report.split("/")[1] for report in linked} == {"heads", "trees", "judge", "patch"}
    for page, link in links:
        path, _, section = link.partition("#")
        target = (page.parent / unquote(path) if path else page).read_text("utf-8")
        assert not section or f'id="{section.partition("?")[0]}"' in target, link


def test_each_link_to_a_report_finds_its_numbers_there(whole, visit):
    assert not numbers_lost(visit, whole.folder / "languages/Spanish.html", "a.backed")


def test_an_empty_cell_leads_to_its_reason(whole, visit):
    page = visit(whole.folder / "index.html", 1280)
    page.locator("#model-1 tr", has_text="mine").locator("td.missing a").first.click()
    assert "no parts of speech" in page.locator(".question.chosen .reason").inner_text()
    assert not faults_of(page)


@pytest.mark.parametrize(
    ("study", "n_routine", "unusual"),
    [("heads", 3, []), ("trees", 6, []), ("judge", 2, []), ("patch", 1, ["gives only 64 pairs", "skipped 32 of"])],
)
def test_the_patterns_for_routine_notes_match_the_notes_as_they_are_worded(whole, study, n_routine, unusual):
    notes = list(dict.fromkeys(whole.tables["notes"].query("study == @study")["note"]))
    if study in ("heads", "trees"):  # the atlas's treebanks have no repeats
        notes += Copies().once(made_treebank("a/0/root", "a/0/root")).notes[-1:]
    others = [note for note in notes if not re.search(QUESTIONS[study].routine_notes, note)]
    assert len(others) == len(unusual) and all(any(words in note for note in others) for words in unusual)
    assert len(notes) - len(others) == n_routine


def test_notes_that_only_repeat_the_method_stay_on_the_pages(whole):
    assert any("random sample" in note for note in whole.tables["notes"]["note"])
    said = " ".join(whole.notes)
    assert said.count("nobody has checked") == 1 and not re.search("random sample|folds", said)


def test_one_model_on_one_treebank_is_one_page_with_four_answers(whole, visit, tmp_path):
    folder = shutil.copytree(whole.folder, tmp_path / "one")
    ledger = Ledger.load(folder)
    ledger.pairs, ledger.treebanks = ledger.pairs[:1], dict(list(ledger.treebanks.items())[:1])
    ledger.save(folder)
    page = visit((atlas := headwise.load_atlas(folder)).draw())
    assert not list(folder.glob("static/*")) and not list(folder.glob("languages/*")) and fits(page)
    answer, *four = atlas.summary
    assert answer == page.locator(".answer").inner_text() and atlas.findings[:5] == atlas.summary
    for said, card in zip(four, page.locator(".question").all(), strict=True):
        assert all(sentence.rstrip(".") in card.inner_text() for sentence in re.split(r"(?<=[.?]) ", said))
    assert not faults_of(page)
    assert "<iframe" in atlas._repr_html_() and "runs/heads" not in atlas._repr_html_()
