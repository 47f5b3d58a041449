"""Where a network's heads can be reached, and the hooks that edit their outputs there."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any, Protocol
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from headwise.errors import NotApplicable
from headwise.models.hooks.capture import Watcher, evaluating
from headwise.models.hooks.self_check import CHECKING, Abilities, checking, is_close, self_check, tolerance_of
from headwise.models.runtime.lanes import hooked, shared
from headwise.models.runtime.networks import blocks_of, device_of, path_of
from headwise.models.runtime.turns import held, turn


class HeadEdit(Protocol):
    def __call__(self, layer: int, outputs: Tensor, /) -> Tensor:
        """From a layer's place among those with attention, from 0, and its heads' outputs to new ones.

        outputs: (batch, piece, head, head size).
        """


@dataclass(frozen=True)
class Sites:
    """Layers that share their weights name the same modules."""

    heads: int
    layer_numbers: tuple[int, ...]
    """Of the layers with attention, from 1."""
    projections: list[str]
    """For each of those, the module that takes its heads' outputs: the output projection, or one around it."""
    blocks: list[str]
    """For every layer, with attention or not, the module that is the whole layer. Empty if they cannot be replayed."""


_KNOWN: WeakKeyDictionary[PreTrainedModel, Sites] = WeakKeyDictionary()
_SKIPS: WeakKeyDictionary[PreTrainedModel, list[Any]] = WeakKeyDictionary()
"""For each edit in force, how to tell it that a layer has gone by without running."""
_REPLAY: ContextVar[Callable | None] = ContextVar("replay", default=None)
"""What stands in for the blocks' `forward` in this thread."""
IN_EDIT_OF: ContextVar[nn.Module | None] = ContextVar("in_edit_of", default=None)
"""The network whose edit is running in this thread. The user's function may call the very modules that are hooked."""


def stands_aside(network: nn.Module) -> bool:
    """Whether the network's masks and edits are to do nothing right now."""
    return CHECKING.get() or IN_EDIT_OF.get() is network


def find_sites(network: PreTrainedModel) -> Sites:
    if network not in _KNOWN:
        ids = torch.arange(5, 19, device=device_of(network)).view(2, -1)
        inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
        abilities = self_check(network, ids[:1], 0)
        if not abilities.signals:
            raise NotApplicable(f"The heads of this model cannot be switched off: {abilities.why_not}.")
        with turn(network), checking():
            projections = _find_projections(network, inputs, abilities)
            if abilities.layers == abilities.depth:
                blocks = [_block_around(network, name) for name in projections]
            else:
                blocks = [path_of(block, network) for block in blocks_of(network)]
            sites = Sites(abilities.heads, abilities.layer_numbers, projections, blocks)
            _KNOWN[network] = sites if all(blocks) and _replays(network, sites, inputs) else replace(sites, blocks=[])
    return _KNOWN[network]


class _Silencer(Watcher):
    """Makes every second head give 0, which marks the heads' outputs wherever they go."""

    def __init__(self, shape: Sequence[int], heads: int) -> None:
        super().__init__(shape, lambda _: None, projection=False)
        self._silent = torch.arange(heads)[:, None] % 2 == 0

    def other(self, func: Callable, args: Sequence, kwargs: dict) -> Any:
        before, output = self.layers_seen, super().other(func, args, kwargs)
        if self.layers_seen == before:
            return output
        by_head = output.reshape(self._shape[0], len(self._silent), -1)
        return by_head.masked_fill(self._silent.to(output.device), 0).reshape(output.shape)


def _find_projections(network: PreTrainedModel, inputs: dict[str, Tensor], abilities: Abilities) -> list[str]:
    """The first module with weights to run after each attention, if it gets the heads side by side.

    So a gate between the heads and the projection does no harm, and an adapter is masked with its projection.
    """
    shape, heads = inputs["input_ids"].shape, abilities.heads
    silencer, names = _Silencer(shape, heads), list[str]()

    def note(name: str, _: nn.Module, args: tuple) -> None:
        if len(names) < silencer.layers_seen and args and isinstance(args[0], Tensor):
            fits = args[0].shape[:-1] == shape and args[0].shape[-1] % heads == 0
            names.append(name if fits and not args[0].unflatten(-1, (heads, -1))[:, :, ::2].any() else "")

    with ExitStack() as stack:
        for name, module in network.named_modules():
            if next(module.parameters(), None) is not None:
                stack.enter_context(hooked(module, partial(note, name)))
        with evaluating(network, eager=True), silencer:
            network(**inputs)
    calls = list[str]()
    if all(names):  # the model's usual kind of attention must go through them too, and nothing else may
        with ExitStack() as stack, evaluating(network):
            for name in set(names):
                hook = partial(lambda name, *_: calls.append(name), name)
                stack.enter_context(hooked(network.get_submodule(name), hook))
            network(**inputs)
    if calls != names or len(names) != abilities.layers:
        raise NotApplicable("The heads of this model cannot be switched off: its output projections are not modules.")
    return names


def _block_around(network: PreTrainedModel, projection: str) -> str:
    """The innermost module around the projection that is an item of a list."""
    names = [projection.rsplit(".", cut)[0] for cut in range(1, projection.count(".") + 1)]
    return next((n for n in names if isinstance(network.get_submodule(n.rpartition(".")[0]), nn.ModuleList)), "")


def _replays(network: PreTrainedModel, sites: Sites, inputs: dict[str, Tensor]) -> bool:
    """Not where a layer leaves more than its output for later ones, such as its keys and values."""
    outputs, results = list[Any](), []
    with evaluating(network), suppress(LookupError, TypeError, AttributeError, RuntimeError):
        for below in 0, 1, len(sites.projections) - 1:
            with _replaying(network, sites, outputs, below):
                results.append(network(**inputs)[0])
        return all(is_close(result, results[0], tolerance_of(network) / 100) for result in results)
    return False


@contextmanager
def editing(network: PreTrainedModel, sites: Sites, edit: HeadEdit) -> Iterator[None]:
    """Shared layers run one module many times, so a layer is known by the calls since the pass began."""
    this_pass = threading.local()

    def restart(*_: Any) -> None:
        this_pass.calls = 0

    def advance() -> int:
        this_pass.calls = getattr(this_pass, "calls", 0) + 1
        return this_pass.calls - 1

    def before(users: list[int], _: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        if stands_aside(network):
            return inputs
        layer = advance() % len(sites.projections)
        outputs = inputs[0].unflatten(-1, (sites.heads, -1))
        return edit(users[0] if len(users) == 1 else layer, outputs).flatten(-2), *inputs[1:]

    with ExitStack() as stack:
        stack.enter_context(hooked(network, restart))
        for name in set(sites.projections):
            users = [layer for layer, other in enumerate(sites.projections) if other == name]
            stack.enter_context(hooked(network.get_submodule(name), partial(before, users)))
        _SKIPS.setdefault(network, []).append(advance)
        stack.callback(_SKIPS[network].remove, advance)
        yield


@contextmanager
def replaying(network: PreTrainedModel, outputs: list[Any], below: int, times: int = 1) -> Iterator[None]:
    """For one pass: the layers under `below` give their earlier `outputs`. Any that are missing are recorded.

    below: a place among the layers with attention, from 0. times: how often the batch holds the earlier one's rows.
    """
    with _replaying(network, find_sites(network), outputs, below, times):
        yield


@contextmanager
def _replaying(
    network: PreTrainedModel, sites: Sites, outputs: list[Any], below: int, times: int = 1
) -> Iterator[None]:
    calls, first_to_run = count(1), min(sites.layer_numbers[below:], default=len(sites.blocks) + 1)

    def forward(usual: Any, *args: Any, **kwargs: Any) -> Any:
        number = next(calls)
        if number < first_to_run and number <= len(outputs):
            for skip in tuple(_SKIPS.get(network, ())) if number in sites.layer_numbers else ():
                skip()
            return copied(outputs[number - 1], times)
        output = usual(*args, **kwargs)
        if number == len(outputs) + 1 and times == 1:
            outputs.append(copied(output))
        return output

    with held(network), ExitStack() as stack:
        for block in {network.get_submodule(name) for name in sites.blocks}:
            stack.enter_context(shared((id(block), "diverted"), partial(_diverted, block)))
        stack.callback(_REPLAY.reset, _REPLAY.set(forward))
        yield


@contextmanager
def _diverted(block: nn.Module) -> Iterator[None]:
    usual, patched = block.forward, block.__dict__.get("forward")

    def forward(*args: Any, **kwargs: Any) -> Any:
        replay = _REPLAY.get()
        return replay(usual, *args, **kwargs) if replay else usual(*args, **kwargs)

    block.forward = forward
    try:
        yield
    finally:
        if patched:
            block.forward = patched
        else:
            del block.forward


def copied(output: Any, times: int = 1) -> Any:
    """The next layer may add to its input in place. `times`: for a batch that holds the same rows so many times."""
    if isinstance(output, tuple | list):
        return type(output)(copied(part, times) for part in output)
    if not isinstance(output, Tensor):
        return output
    return output.clone() if times == 1 else torch.cat([output] * times)
