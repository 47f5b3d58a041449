"""What reading finds reaches the result, and a study takes what a loader takes."""

import sys
import unicodedata

import pandas as pd
import pytest

import headwise
from headwise.cli import main
from tests import pairs
from tests.trees import treebank, write


def test_typed_text_is_cleaned_too(model_folder):
    result = headwise.inspect(model_folder, "the  cafe\u0301")
    assert result.run["settings"]["wordings"] == [["the café"]]
    assert result.run["settings"]["cleaned"] == {"marks": 0, "quotes": 0, "spaces": 1, "unicode": 1}


def test_a_frame_goes_straight_into_a_study_which_says_its_columns(model_folder, capsys):
    frame = pd.DataFrame(pairs.rows(24), columns=["s1", "s2", "grade"]).astype({"grade": float})
    result = headwise.clusters(model_folder, frame, spacy="none", k=2)
    assert result.run["inputs"]["pairs"]["columns"] == {"first": "s1", "second": "s2", "score": "grade"}
    assert "first = s1, second = s2, score = grade" in capsys.readouterr().err
    assert any("'grade'" in note for note in result.notes)


@pytest.mark.parametrize("flags", [[], ["--no-normalise"]])
@pytest.mark.usefixtures("undrawn")
def test_the_command_composes_text_and_records_that_unless_told_not_to(model_folder, tmp_path, monkeypatch, flags):
    file = write(tmp_path / "a.conllu", treebank(unicodedata.normalize("NFD", "the/2/det café/3/nsubj shut/0/root")))
    line = ["headwise", "heads", str(model_folder), str(file), "--out", str(tmp_path / "out"), *flags]
    monkeypatch.setattr(sys, "argv", line)
    with pytest.raises(SystemExit, match="0"):
        main()
    result = headwise.load_result(tmp_path / "out")
    recorded = result.run["inputs"]["treebank"]
    assert (recorded["normalized"], recorded["cleaned"]["unicode"]) == ((False, 0) if flags else (True, 1))
    assert any("NFD" in note for note in result.notes) == bool(flags)
