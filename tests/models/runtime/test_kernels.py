import subprocess
import sys
import threading
from functools import cache

import pytest
import torch

from headwise.models.runtime import kernels

IMPORT_AND_MULTIPLY = """
import importlib, os, pkgutil, threading
import psutil, sklearn, torch, transformers.modeling_utils  # what other libraries set on import is their affair
import headwise

before = dict(os.environ)
for module in pkgutil.walk_packages(headwise.__path__, "headwise."):
    if "ray" not in module.name.rpartition(".")[2].split("_"):
        importlib.import_module(module.name)
assert dict(os.environ) == before, set(os.environ.items()) ^ set(before.items())

from headwise.models.runtime.kernels import linear

def growth(rows):
    start = psutil.Process().memory_info().rss
    for n in rows:
        linear(torch.ones(n, 64), torch.ones(64, 64))
    print((psutil.Process().memory_info().rss - start) / 1e6)

thread = threading.Thread(target=lambda: (growth(range(1, 301)), growth(range(301, 901))))
thread.start(), thread.join()
assert dict(os.environ) == before
"""


@pytest.mark.full
def test_the_environment_is_left_alone_and_kernels_do_not_pile_up():
    ended = subprocess.run([sys.executable, "-c", IMPORT_AND_MULTIPLY], capture_output=True, text=True)
    assert not ended.returncode, ended.stderr
    first_300_shapes, next_600 = map(float, ended.stdout.split())
    assert next_600 < max(20, first_300_shapes / 2)


@pytest.mark.parametrize("changed", [lambda inputs, weight: None, lambda inputs, weight, *_: inputs @ weight.T])
def test_torchs_private_product_is_not_used_once_it_has_changed(changed, monkeypatch):
    """It takes other arguments, or drops the bias."""
    monkeypatch.setattr(torch.ops.mkldnn, "_linear_pointwise", changed, raising=False)
    monkeypatch.setattr(kernels, "_onednn_works", cache(kernels._onednn_works.__wrapped__))
    monkeypatch.setattr(kernels, "_THREAD", threading.local())
    monkeypatch.setattr(kernels, "_ONEDNN", True)
    monkeypatch.setattr(kernels, "_WIDE", True)
    assert kernels.linear(torch.ones(1, 3), torch.ones(32, 3), torch.ones(32)).tolist() == [[4] * 32]
