import os
import subprocess
import sys

import pytest

import headwise
from tests import pairs
from tests.examples import example
from tests.installing import EXAMPLE, ROOT, install_wheel

WITHOUT_EXTRAS = """
import sys
sys.modules.update(dict.fromkeys(["ray", "optuna", "spacy", "IPython", "conllu"]))
import headwise
assert all(getattr(headwise, name) for name in headwise.__all__)
print(headwise.__file__, headwise.demo(model=sys.argv[1], limit=10, out="out").study)
"""
CHECKS = """
import headwise
from headwise_word_order import word_order
headwise.check_study(word_order, "model", **{arguments!r})
print(headwise.__file__)
"""


@pytest.mark.full
def test_the_wheel_has_every_file_and_its_demo_needs_no_extra(tmp_path, model_folder):
    install_wheel(ROOT, tmp_path / "site")
    for path in (ROOT / "src").glob("headwise/**/*"):
        assert "__pycache__" in path.parts or (tmp_path / "site" / path.relative_to(ROOT / "src")).exists()
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    command = [sys.executable, "-c", WITHOUT_EXTRAS, model_folder]
    ended = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=environment)
    assert ended.stdout.split() == [str(tmp_path / "site/headwise/__init__.py"), "heads"], ended.stderr
    assert (tmp_path / "out/report.html").exists()


@pytest.mark.full
def test_the_example_package_beside_the_wheel_is_in_the_help_and_passes_the_common_checks(tmp_path, monkeypatch):
    for project in ROOT, EXAMPLE:
        install_wheel(project, tmp_path / "site")
    monkeypatch.chdir(tmp_path)

    def python(*words):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site"), "COLUMNS": "200"}
        ended = subprocess.run([sys.executable, *words], capture_output=True, text=True, env=environment)
        assert ended.returncode == 0, ended.stderr
        return ended.stdout

    assert "word-order" in python("-m", "headwise", "--help")
    said = python("-c", CHECKS.format(arguments=example("word_order")))
    assert said.splitlines()[-1] == str(tmp_path / "site/headwise/__init__.py")


@pytest.mark.parametrize("extra", ["ray", "optuna", "spacy"])
def test_a_missing_extra_names_its_install_command(extra, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, extra, None)
    scored, out = pairs.write(tmp_path / "pairs.tsv", pairs.rows(20)), tmp_path / "out"
    with pytest.raises(headwise.HeadwiseError, match=rf"pip install 'headwise\[{extra}\]'"):
        {
            "ray": lambda: headwise.sweep({}, out=out, engine="ray"),
            "optuna": lambda: headwise.finetune_similarity("model", train=scored, search=2, out=out),
            "spacy": lambda: headwise.clusters("model", scored, spacy="en_core_web_sm"),
        }[extra]()
