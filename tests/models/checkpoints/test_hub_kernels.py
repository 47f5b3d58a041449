"""`get_kernel` is replaced in these tests, so nothing is fetched."""

import json
import os
import subprocess
import sys

import pytest
from transformers.integrations import hub_kernels
from transformers.utils import is_kernels_available

import headwise
from tests import tiny

kernels = pytest.importorskip("kernels")
if not is_kernels_available():
    pytest.skip("transformers does not take this version of kernels", allow_module_level=True)


@pytest.fixture
def asked(monkeypatch):
    def get_kernel(name, **_):
        names.append(name)
        raise OSError("not fetched")

    names = []
    monkeypatch.setattr(kernels, "get_kernel", get_kernel)
    monkeypatch.setattr(hub_kernels, "get_kernel_hub", get_kernel)
    monkeypatch.delenv("USE_HUB_KERNELS", raising=False)
    yield names
    assert kernels.get_kernel is get_kernel and "USE_HUB_KERNELS" not in os.environ


LOAD_GPT_NEO = """
import sys, kernels, headwise

def get_kernel(name, **_):
    print(name)
    raise OSError

kernels.get_kernel = get_kernel
headwise.check(sys.argv[1])
headwise.load_model(sys.argv[1])
"""


@pytest.mark.full
def test_gpt_neo_asks_for_no_kernel(asked, tmp_path):
    """In a new process, since its module asks when it is first imported."""
    tiny.network("gpt_neo", attention_types=[[["global"], 3]]).save_pretrained(tmp_path)
    tiny.tokenizer("bare").save_pretrained(tmp_path)
    ended = subprocess.run([sys.executable, "-c", LOAD_GPT_NEO, tmp_path], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (0, ""), ended.stderr


def test_a_checkpoint_that_names_a_kernel_needs_the_flag(asked, tmp_path):
    config = tiny.save(tmp_path, "llama") / "config.json"
    named = {"attn_implementation": "kernels-community/flash-attn2"}
    config.write_text(json.dumps(json.loads(config.read_text()) | named))
    with pytest.raises(headwise.HeadwiseError, match="--trust-remote-code"):
        headwise.load_model(tmp_path)
    assert not asked
    with pytest.raises(headwise.HeadwiseError, match="not fetched"):
        headwise.load_model(headwise.Checkpoint(tmp_path, trust_remote_code=True))
    assert asked
