import os
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = """
import pytest

@pytest.fixture
def corpus():
    pytest.skip("no corpus")

def test_in_a_fixture(corpus): ...

def test_in_the_test():
    pytest.skip("no browser")

@pytest.mark.skipif(True, reason="another platform")
def test_by_a_mark(): ...
"""


@pytest.mark.parametrize(("ci", "summary"), [("", "4 skipped in"), ("true", "1 failed, 1 skipped, 2 errors in")])
def test_in_ci_only_the_platform_excuses_a_test(ci, summary, tmp_path):
    (tmp_path / "test_some.py").write_text(TESTS)
    (tmp_path / "test_module.py").write_text("import pytest\npytest.importorskip('no_such_package')")
    settings = {"CI": ci, "PYTHONPATH": str(Path(__file__).parents[1]), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-p", "tests.skips", "--continue-on-collection-errors"]
    ended = subprocess.run(command, cwd=tmp_path, env=os.environ | settings, capture_output=True, text=True)
    assert summary in ended.stdout
