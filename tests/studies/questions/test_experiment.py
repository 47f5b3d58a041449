import csv
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import transformers
from typer.testing import CliRunner

import headwise
from headwise.answering.scores import group_scores
from headwise.cli import app
from headwise.corpora.questions.sheets import load_sheet, row_question
from headwise.corpora.questions.templates import built_in, load_templates
from headwise.corpora.treebanks.tree import Tree
from headwise.models.loading.loader import adopt
from headwise.studies.questions.cases import match
from headwise.studies.questions.page import content, findings
from headwise.studies.questions.phrasing import phrase_questions
from headwise.syntax.arcs import Arcs
from tests import squad, tiny


def tree(text):
    """Each word is form/governor/relation/tags, and then any lemma."""
    forms, governors, relations, tags, lemmas = zip(
        *([*word.split("/"), "_"][:5] for word in text.split()), strict=True
    )
    return Tree(forms, tuple(map(int, governors)), relations, lemmas, tags, id="1", path=Path(), line=1)


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        (
            "en",
            "The/2/det/DET crew/4/nsubj/NOUN quickly/4/advmod/ADV sold/0/root/VERB|Tense=Past|VerbForm=Fin/sell "
            "two/9/nummod/NUM very/7/advmod/ADV old/9/amod/ADJ sail/9/compound/NOUN boats/4/obj/NOUN|Number=Plur",
            {
                "How did the crew sell two very old sail boats?": "quickly | quickly sold",
                "How many sail boats does the text mention?": "two",
                "How old is it, according to the text?": "very | very old",
                "What kind of sail boats does the text mention?": "very old | very old sail boats",
            },
        ),
        (
            "en",
            "Big/3/amod/ADJ red/3/amod/ADJ cars/6/nsubj/NOUN are/6/aux/AUX often/6/advmod/ADV sold/0/root/VERB",
            {"How often are big red cars sold?": "often | often sold"},
        ),
        ("en", "5/2/nummod/NUM '/0/root/NOUN|Number=Plur", {}),
        ("es", "Ayer/3/advmod/ADV lo/3/obj/PRON hizo/0/root/VERB|VerbForm=Fin", {"¿Cuándo lo hizo?": "Ayer"}),
        (
            "es",
            "Ayer/3/advmod/ADV se/3/iobj/PRON vendieron/0/root/VERB|VerbForm=Fin casi/5/advmod/ADV cien/6/nummod/NUM "
            "casas/3/nsubj/NOUN|Gender=Fem|Number=Plur viejas/6/amod/ADJ",
            {
                "¿Cuándo se vendieron?": "Ayer",
                "¿Cuántas casas menciona el texto?": "casi cien | casi cien casas",
                "¿Qué tipo de casas menciona el texto?": "viejas | casas viejas",
            },
        ),
    ],
)
def test_questions_by_hand(language, text, expected):
    found = phrase_questions(tree(text), load_templates(built_in(language))).values()
    assert {each.question: " | ".join(each.answers) for each in found} == expected


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('question = "{noun}?"', "slot 'noun'"),
        ('question = "Q"\ngovernor = "("', "faulty"),
        ('question = "Q"\ndependent = "@x"', "no list"),
    ],
)
def test_a_faulty_template_is_named(tmp_path, line, cause):
    (tmp_path / "t.toml").write_text(f'[[templates]]\nrelation = "amod"\n{line}\n')
    with pytest.raises(headwise.HeadwiseError, match=cause):
        load_templates(tmp_path / "t.toml")


def test_controls_match_on_distance_and_length_and_serve_once():
    distance, length = np.array([1, 1, 6, 1, 1, 3, 1]), np.array([10, 30, 10, 29, 11, 10, 90])
    assert match(np.arange(3), np.arange(3, 7), distance, length, 0 * length) == [(0, 4), (1, 3)]
    template = np.array([0, 1, 0, 2, 0, 0, 0])
    assert match(np.arange(3), np.arange(3, 7), distance, length, template) == [(0, 4)]


def test_the_difference_is_paired():
    level = np.random.default_rng(0).uniform(0, 90, 40)
    cases = pd.DataFrame(
        {"match": range(40), "relation": ["a", "b"] * 20, "context": range(40), "f1": level, "exact_match": 0.0}
    )
    answers = pd.concat(
        [cases.assign(group="grandparent"), cases.assign(group="control", f1=level + [10, 0] * 20)[::-1]]
    )
    found = group_scores(answers, 0).query("metric == 'f1'").set_index(["group", "relation"])
    assert found.loc[("difference", "a"), ["count", "value", "low", "high"]].tolist() == pytest.approx(
        [20, -10, -10, -10]
    )
    assert found.loc[("difference", "all"), "value"] == pytest.approx(-5)
    assert found.loc[("grandparent", "b"), "value"] == pytest.approx(level[1::2].mean())


@pytest.fixture(scope="module")
def model():
    return adopt(tiny.network("bert", transformers.AutoModelForQuestionAnswering), tiny.tokenizer("wordpiece"))


@pytest.fixture(scope="module")
def planted_heads(english):
    """Every head is right, but for sending the arcs of every third word to the grandparent."""
    result, arcs = headwise.heads(tiny.model("bert"), english), Arcs.of(english)
    grandparent = arcs.governor[arcs.entry_at(arcs.governor)]
    erring = (np.arange(len(arcs)) % 3 == 0) & (grandparent > 0)
    predictions = result.arrays["predictions"].copy()
    predictions[:] = np.where(erring, grandparent, arcs.governor).reshape(-1, 1, 1, 1, 1)
    words = result.tables["words"]
    return replace(result, arrays={"predictions": predictions}), set(
        map(tuple, words.loc[erring, ["sentence", "word"]].values)
    )


def test_from_a_saved_result_to_a_sheet_and_back(model, english, planted_heads, tmp_path):
    (heads, erring), path = planted_heads, tmp_path / "sheet.csv"
    backwards = replace(english, sentences=english.sentences[::-1])
    result = headwise.questions(model, treebank=backwards, heads=heads, relations=["amod", "obj"], export_sheet=path)
    cases = result.tables["cases"]
    assert (
        (cases["group"] == "grandparent") == [(row.sentence, row.word) in erring for row in cases.itertuples()]
    ).all()
    assert (cases.groupby("match")["distance"].agg(np.ptp) <= 1).all()
    assert set(result.tables["answers"]["relation"]) == {"amod"}
    assert any("No template asks about obj" in note for note in result.notes)
    assert any("template-generated" in finding for finding in result.summary)
    with pytest.raises(headwise.HeadwiseError, match="exists"):
        headwise.questions(model, treebank=english, export_sheet=path)
    pd.testing.assert_frame_equal(
        headwise.questions(model, sheet=path).tables["group_scores"], result.tables["group_scores"]
    )

    rows = list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))

    def save():
        with path.open("w", encoding="utf-16", newline="") as file:
            writer = csv.DictWriter(file, rows[0], delimiter=";")
            writer.writeheader()
            writer.writerows(rows)
        return load_sheet(path, encoding=None, skip_invalid=False, limit=None).questions

    for row in rows[-3:]:
        row |= {"question": "'=What?", "answer": f"{row['word']} | {row['governor_word']}"}
    filled = save()
    assert len(filled) == len(result.tables["answers"]) + 2
    assert (filled.sentences[-1].question, len(filled.sentences[-1].answers)) == ("=What?", 2)
    assert filled.skipped[-1].reason == "the other row of its match has no question"
    rows[-1]["answer"] = "zebra"
    with pytest.raises(headwise.HeadwiseError, match=f"line {len(rows) + 1}: the answer 'zebra' does not occur"):
        save()


def test_the_models_own_heads_are_those_of_the_heads_study(model, english, tmp_path):
    (tmp_path / "t.toml").write_text('[[templates]]\nrelation = "det"\nquestion = "Which {governor}?"\n')
    own, saved = (
        headwise.questions(model, treebank=english, templates=tmp_path / "t.toml", heads=heads).tables
        for heads in (None, headwise.heads(model, english))
    )
    pd.testing.assert_frame_equal(own["cases"], saved["cases"])
    assert len(own["cases"])


def test_a_repeated_sentence_gives_no_more_cases(model, english, planted_heads):
    doubled = headwise.load_treebank([*english.sentences, *english.sentences])
    once, twice = (headwise.questions(model, treebank=trees, heads=planted_heads[0]) for trees in (english, doubled))
    pd.testing.assert_frame_equal(twice.tables["group_scores"], once.tables["group_scores"])
    assert len(twice.tables["copies"]) == len(english) and twice.tables["skipped"].empty


def test_a_result_on_other_trees_is_refused(model, english, planted_heads):
    changed = replace(
        english,
        sentences=(replace(english.sentences[0], words=english.sentences[0].words[::-1]), *english.sentences[1:]),
    )
    with pytest.raises(headwise.HeadwiseError, match="trees differ"):
        headwise.questions(model, treebank=changed, heads=planted_heads[0])


def test_an_answer_is_found_as_whole_words():
    def found(answer):
        row = {"match": "1", "group": "control", "relation": "r", "question": "Q", "answer": answer}
        return row_question(row | {"text": "Todo se hizo en dos , tres categorías"}, Path(), 1)

    assert [(each.text, each.start) for each in found("dos | dos, tres").answers] == [("dos", 16), ("dos , tres", 16)]
    assert "does not occur" in found("cat").reason


def test_a_study_inside_a_mask_sees_the_masked_model(tmp_path):
    folder = tiny.save(tmp_path / "qa", auto=transformers.AutoModelForQuestionAnswering)
    data = squad.write(tmp_path / "q.json", squad.planted(10, 0))
    network = transformers.AutoModelForQuestionAnswering.from_pretrained(folder)

    def answers(model, heads, **options):
        with headwise.mask_heads(model, heads):
            result = headwise.questions(model, data=data, **options)
        assert "norm" in result.run["model"]["signals"]
        assert ("These heads were switched off with mask_heads: 1-1, 1-2, 1-3, 1-4." in result.notes) == bool(heads)
        return result.tables["answers"]["predicted"].tolist()

    loaded, heads = headwise.load_model(folder), [(1, head) for head in (1, 2, 3, 4)]
    assert answers(loaded, heads) == answers(network, heads, tokenizer=loaded.tokenizer) != answers(loaded, [])
    with headwise.mask_heads(loaded, (2, 3)):
        assert "mask_heads: 2-3." in headwise.inspect(loaded, "a b").notes[0]


def test_a_limit_cuts_a_loaded_sheet_as_it_cuts_the_file(model, english, planted_heads, tmp_path):
    path = tmp_path / "sheet.csv"
    headwise.questions(model, treebank=english, heads=planted_heads[0], export_sheet=path)
    for sheet in path, load_sheet(path), load_sheet(path, limit=2):
        assert list(headwise.questions(model, sheet=sheet, limit=2).tables["answers"]["match"]) == list("1122")
    path.write_bytes(path.read_bytes().replace(b",amod,", b",all,"))
    with pytest.raises(headwise.HeadwiseError, match="cannot be called 'all'"):
        load_sheet(path)


def test_two_models_are_compared_on_the_gap_between_the_groups(model, english, planted_heads):
    other = adopt(tiny.network("bert", transformers.AutoModelForQuestionAnswering, seed=1), model.tokenizer)
    results = [headwise.questions(each, treebank=english, heads=planted_heads[0]) for each in (model, other)]
    means = [result.tables["answers"].groupby("group")["f1"].mean() for result in results]
    gaps = [each["grandparent"] - each["control"] for each in means]
    tables = headwise.compare(results).tables
    assert gaps[0] != gaps[1]
    assert list(tables["headlines"].query("metric == 'f1_difference'")["value"]) == pytest.approx(gaps)
    found = tables["differences"].query("metric == 'f1_difference'")["difference"]
    assert found.item() == pytest.approx(gaps[1] - gaps[0])


def test_without_a_template_the_command_writes_the_sheet_and_succeeds(english, planted_heads, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    planted_heads[0].save("heads")
    tiny.save(tmp_path / "qa", auto=transformers.AutoModelForQuestionAnswering)
    trees = Path(english.sentences[0].path)
    line = ["questions", "qa", "--treebank", str(trees), "--heads", "heads", "--language", "other"]
    done = CliRunner().invoke(app, [*line, "--export-sheet", "cases.csv"])
    assert (done.exit_code, "Fill in" in done.output) == (0, True)
    rows = list(csv.DictReader(Path("cases.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert rows and not any(row["question"] for row in rows)


def test_no_input_and_no_work_is_lost_to_the_destination(model, english, planted_heads, tmp_path):
    planted_heads[0].save(folder := tmp_path / "heads")
    with pytest.raises(headwise.HeadwiseError, match="would be lost"):
        headwise.questions(model, treebank=english, heads=folder, out=folder)
    with pytest.raises(headwise.HeadwiseError, match="would be lost"):
        headwise.inspect(model, "a b", heads=str(folder), out=folder)
    with pytest.raises(headwise.HeadwiseError, match="inside --out"):
        headwise.questions(model, treebank=english, export_sheet=folder / "cases.csv", out=folder)
    with pytest.raises(headwise.HeadwiseError, match="no matching control was found"):
        headwise.questions(model, treebank=english, heads=folder, limit=1, export_sheet=tmp_path / "cases.csv")
    assert not (tmp_path / "cases.csv").exists()


def test_many_questions_on_few_contexts_are_warned_of(model, tmp_path):
    asked = [{"id": str(n), "question": f"{n}?", "answers": [{"text": "b", "answer_start": 2}]} for n in range(40)]
    (tmp_path / "q.json").write_text(json.dumps({"data": [{"paragraphs": [{"context": "a b c", "qas": asked}]}]}))
    assert any("only 1 passage" in note for note in headwise.questions(model, data=tmp_path / "q.json").notes)


@pytest.mark.parametrize(
    ("high", "sentences", "verdict"),
    [
        (-6.0, 99, "answers clearly worse"),
        (-6.0, 29, "too few"),  # 99 matches, but their cases share sentences
        (-1.0, 99, "could be chance"),  # p = 0.03, in a family of four
        (1.0, 99, "could be chance"),
    ],
)
def test_the_verdict_counts_sentences_and_tests(model, english, planted_heads, high, sentences, verdict):
    result = headwise.questions(model, treebank=english, heads=planted_heads[0], relations=["amod"])
    result.tables["group_scores"][["count", "value", "low", "high"]] = 99, -9.0, -18.0 - high, high
    cases = result.tables["answers"].query("group == 'grandparent'")
    result.tables["answers"] = cases.sample(99, replace=True).assign(context=np.arange(99) % sentences)
    first = " ".join(finding.text for finding in findings(result)[:5])
    assert verdict in first and ("need not be the cause" in first) == (verdict == "answers clearly worse")
    distances = [row.distance for row in result.tables["cases"].itertuples() if row.question]
    assert f"In {distances.count(1) / len(distances):.0%} of the questions the two linked words are neighbours" in first


def test_the_answer_and_its_picture_are_of_exact_matches_where_only_those_differ(model, english, planted_heads):
    result = headwise.questions(model, treebank=english, heads=planted_heads[0], relations=["amod"])
    scores = result.tables["group_scores"]
    planted = {"grandparent": (40.0, 30.0, 50.0), "control": (60.0, 50.0, 70.0), "difference": (-20.0, -25.0, -15.0)}
    scores[["value", "low", "high"]] = [planted[group] for group in scores["group"]]
    scores.loc[(scores["metric"] == "f1") & (scores["group"] == "difference"), ["value", "low", "high"]] = -2.0, -9, 5
    cases = result.tables["answers"].query("group == 'grandparent'")
    result.tables["answers"] = cases.iloc[np.arange(99) % len(cases)].assign(context=np.arange(99))
    result.tables["contexts"] = result.tables["contexts"].iloc[[0] * 99].assign(context=np.arange(99))
    answer, size, caveat = (finding.text for finding in findings(result)[:3])
    assert answer.startswith("The model answers clearly worse")
    assert answer.endswith("40.0% of its answers are exactly right there, and 60.0% where the head is right.")
    assert "F1 is 2.0 points lower" in size and "could be chance" in size and "need not be the cause" in caveat
    assert content(result).values["exact_leads"]


def test_each_relation_takes_the_direction_with_the_better_head(model, english, planted_heads):
    planted = planted_heads[0]
    predictions = np.zeros_like(planted.arrays["predictions"])
    predictions[:, :, 1] = planted.arrays["predictions"][:, :, 0]
    turned = replace(planted, arrays={"predictions": predictions})
    expected = headwise.questions(model, treebank=english, heads=planted, relations=["amod"]).tables
    recorded = replace(turned, run=turned.run | {"settings": turned.run["settings"] | {"direction": "best"}})
    for options in {"heads": turned, "direction": "best"}, {"heads": recorded}:
        tables = headwise.questions(model, treebank=english, relations=["amod"], **options).tables
        pd.testing.assert_frame_equal(tables["cases"], expected["cases"])
        assert tables["case_counts"]["direction"].item() == "from_governor"
