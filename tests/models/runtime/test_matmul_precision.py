import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

import headwise
from headwise.models.hooks.self_check import tolerance_of
from headwise.models.loading.model_source import source_of
from headwise.models.runtime.matmul_precision import matmul_precision
from tests import tiny

CPU = torch.device("cpu")


class FewerBits(TorchDispatchMode):
    """Products whose factors keep only so many bits after the point, as a GPU's do in TF32."""

    def __init__(self, bits):
        super().__init__()
        self.mask = -(1 << (23 - bits))

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        if operation.__name__.partition(".")[0] in ("mm", "bmm", "addmm", "baddbmm"):
            args = (*args[:-2], *((x.view(torch.int32) & self.mask).view(torch.float32) for x in args[-2:]))
        return operation(*args, **kwargs or {})


@pytest.mark.parametrize(("bits", "name"), [(23, "float32"), (10, "TF32"), (7, "bfloat16")])
def test_the_precision_is_told_from_a_product(bits, name):
    with FewerBits(bits), torch.autocast("cpu"):
        assert matmul_precision(CPU) == name


def test_the_self_check_passes_in_tf32_and_stays_strict_in_float32():
    network, tokenizer = tiny.network("bert", num_hidden_layers=12), tiny.tokenizer("wordpiece")
    with FewerBits(10):
        assert tolerance_of(network) == 0.01
        abilities = headwise.load_model(network, tokenizer=tokenizer).abilities
    assert abilities.signals == ("attention", "norm") and abilities.pads
    # Half a percent is lost in TF32's rounding, but not in float32's.
    network.encoder.layer[0].attention.output.dense.register_forward_pre_hook(lambda _, args: 1.005 * args[0])
    assert headwise.load_model(network, tokenizer=tokenizer).abilities.signals == ("attention",)


def test_a_lowered_precision_is_recorded_and_has_its_own_entries_in_the_cache(model_folder):
    with FewerBits(10), pytest.warns(headwise.HeadwiseWarning) as caught:
        lowered = headwise.inspect(model_folder, "The old map.")
        fingerprint = source_of(model_folder, None, "cpu").fingerprint()
    assert lowered.run["model"]["matmul_precision"] == "TF32" and "multiply float32 in TF32" in lowered.notes[0]
    assert str(caught[0].message) == lowered.notes[0]
    assert fingerprint != source_of(model_folder, None, "cpu").fingerprint()
    assert "matmul_precision" not in headwise.load_model(model_folder).describe()
