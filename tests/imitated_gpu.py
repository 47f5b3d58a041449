"""A device that computes on the CPU under a GPU's rules, and notes what a GPU would refuse or wait for.

Importing this module registers the device with torch for good, so only a process of its own does that.

    python -m tests.imitated_gpu FOLDER [STUDY…]    runs each study's example there, and writes notes.json
"""

import gc
import json
import os
import sys
from collections import Counter
from contextlib import ExitStack, chdir, contextmanager
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages
from unittest.mock import patch

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend
from transformers import TrainingArguments

NAME = "imitated"
_setup_privateuseone_for_python_backend(NAME)
getattr(torch, NAME).get_amp_supported_dtype = lambda: [torch.bfloat16, torch.float16]
torch.accelerator.empty_cache = lambda: None  # this device has no allocator
DEVICE = torch.device(NAME, 0)

MOST_LSTM_STEPS = 65_535
INDEXING = ("index", "index_put", "_index_put_impl")
READS_VALUES = ("_local_scalar_dense", "nonzero", "masked_select", "equal", "is_nonzero", "item", "_unique2")
ADDS_IN_ANY_ORDER = ("index_add", "scatter_add", "index_select_backward")


@dataclass
class Notes:
    """Each is counted by the line of headwise that caused it."""

    faults: Counter = field(default_factory=Counter)
    waits: Counter = field(default_factory=Counter)
    """Copies to the host, and reads of a value."""
    waits_in_layers: Counter = field(default_factory=Counter)
    """Those, and copies to the device, by headwise's code in the midst of a model's pass."""
    operations: int = 0


notes = Notes()


def place():
    """The innermost line of headwise, and whether a model's own code called it."""
    frame, line, in_model = sys._getframe(1), "", False
    while frame:
        path = Path(frame.f_code.co_filename).as_posix()
        if not line and "/transformers/" in path:
            line = "transformers"
        elif not line and "/headwise/" in path and not path.endswith(("kernels.py", "capture.py", "imitated_gpu.py")):
            line = f"{path.rpartition('/headwise/')[2]}:{frame.f_lineno}"
        in_model |= line != "transformers" and "/transformers/models/" in path
        frame = frame.f_back
    return line or "elsewhere", in_model


def note_fault(what):
    notes.faults[f"{place()[0]}: {what}"] += 1


def note_wait(*, upload=False):
    line, in_model = place()
    notes.waits.update([] if upload else [line])
    notes.waits_in_layers.update([line] if in_model else [])


class OnDevice(Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, held):
        if held.dtype == torch.float64:
            note_fault("float64, which MPS lacks")
        layout = {"strides": held.stride(), "storage_offset": held.storage_offset(), "dtype": held.dtype}
        tensor = Tensor._make_wrapper_subclass(cls, held.shape, device=DEVICE, **layout)
        tensor.held = held
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return perform(operation, args, kwargs or {})

    def __tensor_flatten__(self):
        return ["held"], None

    @staticmethod
    def __tensor_unflatten__(parts, *_):
        return OnDevice(parts["held"])

    def __repr__(self):
        return f"OnDevice({self.held})"

    def tolist(self):
        return self.cpu().tolist()

    def data_ptr(self):
        return self.held.data_ptr()

    def untyped_storage(self):
        return self.held.untyped_storage()

    def __reduce_ex__(self, protocol):
        return self.held.__reduce_ex__(protocol)


def check_rules(name, args, kwargs, tensors, *, lands_on_device):
    on_device = any(isinstance(tensor, OnDevice) for tensor in tensors)
    on_host = any(not isinstance(tensor, OnDevice) and tensor.ndim for tensor in tensors)
    if name in ("copy", "_to_copy"):
        if not lands_on_device or on_host:
            note_wait(upload=lands_on_device)
    elif name in INDEXING:
        if not isinstance(args[0], OnDevice) or any(not isinstance(v, OnDevice) and v.ndim for v in args[2:3]):
            note_fault("indexing across devices")
        if any(isinstance(index, OnDevice) and index.dtype == torch.bool for index in args[1]):
            note_wait()
        elif on_host:
            note_wait(upload=True)
    elif on_device and on_host and name != "_has_compatible_shallow_copy_type":
        note_fault(f"{name} on two devices")
    if name in READS_VALUES:
        note_wait()
    if name in ADDS_IN_ANY_ORDER and args[0].is_floating_point():
        note_fault(f"{name} is not deterministic")
    if kwargs.get("generator") is not None and kwargs["generator"]._cdata not in GENERATORS:
        note_fault("a generator of the CPU")


def perform(operation, args, kwargs):
    tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, Tensor)]
    on_device, target = any(isinstance(tensor, OnDevice) for tensor in tensors), kwargs.get("device")
    lands_on_device = on_device if target is None else target.type == NAME
    if not (on_device or lands_on_device):
        return operation(*args, **kwargs)
    name = operation.__name__.partition(".")[0]
    if name == "copy_":
        lands_on_device = isinstance(args[0], OnDevice)
    notes.operations += 1
    check_rules(name.removesuffix("_"), args, kwargs, tensors, lands_on_device=lands_on_device)
    host_args, host_kwargs = tree_map_only(OnDevice, lambda tensor: tensor.held, (args, kwargs))
    outcome = operation(*host_args, **host_kwargs | ({} if target is None else {"device": torch.device("cpu")}))
    if not lands_on_device:
        return outcome
    outcome = tree_map_only(Tensor, OnDevice, outcome)
    if not (name.endswith("_") and isinstance(outcome, OnDevice)):
        return outcome
    reshaped = (args[0].shape, args[0].stride()) != (outcome.shape, outcome.stride())
    return return_and_correct_aliasing(operation, args, kwargs, outcome) if reshaped else args[0]


class Operations(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        return perform(operation, args, kwargs or {})


class Crossing(torch.autograd.Function):
    """To the other side, unnoted."""

    @staticmethod
    def forward(_, tensor):
        return tensor.held.clone() if isinstance(tensor, OnDevice) else OnDevice(tensor.clone())

    @staticmethod
    def backward(_, gradient):
        return Crossing.forward(None, gradient)


class Functions(TorchFunctionMode):
    """What torch does in C++ before it dispatches, and has no code for on this device."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        if function in (torch.tensor, torch.as_tensor) and torch.device(kwargs.get("device") or "cpu").type == NAME:
            return function(*args, **kwargs | {"device": None}).to(DEVICE)
        if function in (Tensor.__getitem__, Tensor.__setitem__) and isinstance(args[0], OnDevice):
            indices = args[1] if isinstance(args[1], tuple) else (args[1],)
            indices = tuple(torch.as_tensor(x) if isinstance(x, list | np.ndarray) else x for x in indices)
            values = [x if isinstance(x, Tensor) else torch.tensor(x, dtype=args[0].dtype) for x in args[2:]]
            return function(args[0], indices, *values)
        if function is torch.lstm and isinstance(args[0], OnDevice):
            if len(args[0]) > MOST_LSTM_STEPS:
                note_fault("more steps than cuDNN's LSTM takes")
            if not all(isinstance(leaf, OnDevice) for leaf in tree_leaves(args) if isinstance(leaf, Tensor)):
                note_fault("an LSTM on two devices")
            return tree_map(Crossing.apply, function(*tree_map_only(OnDevice, Crossing.apply, args)))
        return function(*args, **kwargs)


GENERATORS = {}


class GeneratorKind(type):
    """Stands in for `torch.Generator`, and remembers which were made for the device."""

    real = torch.Generator

    def __instancecheck__(cls, instance):
        return isinstance(instance, cls.real)

    def __call__(cls, device="cpu"):
        generator = cls.real()
        if torch.device(device).type == NAME:
            GENERATORS[generator._cdata] = generator
        return generator


@contextmanager
def imitating():
    """Inside, headwise takes `device=NAME`. Gives the notes, which start empty."""
    from headwise import models
    from headwise.models.runtime.devices import pick_device

    def pick(name):
        return DEVICE if str(name).startswith(NAME) else pick_device(name)

    vars(notes).update(vars(Notes()))
    with ExitStack() as stack:
        for module in (import_module(found.name) for found in walk_packages(models.__path__, "headwise.models.")):
            if hasattr(module, "pick_device"):
                stack.enter_context(patch.object(module, "pick_device", pick))
        stack.enter_context(patch.object(torch, "Generator", GeneratorKind("Generator", (), {})))
        stack.enter_context(patch.dict(os.environ, USE_HUB_KERNELS="0"))  # the hub has none for it
        for chooser in TrainingArguments, Accelerator:  # they know only real devices, and would train on the CPU
            choose = partial(lambda usual, self: usual(self) and DEVICE, chooser.device.fget)
            stack.enter_context(patch.object(chooser, "device", property(choose)))
        stack.enter_context(Functions())
        stack.enter_context(Operations())
        yield notes


def careless():
    """One of each mistake, to show that they are noticed."""
    values, index = torch.ones(3, device=DEVICE, requires_grad=True), torch.tensor([0, 0], device=DEVICE)
    values.index_select(0, index).sum().backward()
    return (values + torch.ones(3)).double().sum().item()


def main(folder, *names):
    from headwise.report import page
    from headwise.studies import STUDIES
    from tests.examples import example

    with imitating():
        careless()
    gc.freeze()  # as in conftest.py
    report = {"careless": dict(vars(notes))}
    for name in names or STUDIES:
        Path(folder, name).mkdir()
        with chdir(Path(folder, name)), patch.object(page, "draw", lambda *_: page.Drawings("", {})):
            arguments = example(name, num_hidden_layers=2) | ({"out": "out"} if STUDIES[name].saves_model else {})
            with imitating():
                STUDIES[name].function("model", **arguments, device=NAME)
        report[name] = dict(vars(notes))
    Path(folder, "notes.json").write_text(json.dumps(report))


if __name__ == "__main__":
    main(*sys.argv[1:])
