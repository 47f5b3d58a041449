"""Which models can run in lanes. The answer depends on the model alone, so its rounding does not follow the machine."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

import torch
from torch import nn

from headwise.models.hooks.capture import evaluating
from headwise.models.hooks.self_check import checking
from headwise.models.model import Model

MOST_WEIGHTS = 500_000_000
"""Besides the embeddings. A larger model's batch takes one thread so long that a short text would leave cores idle."""

_LIBRARIES = ("torch", "transformers", "peft", "headwise")
_REMEMBERS: WeakKeyDictionary[nn.Module, bool] = WeakKeyDictionary()


def suits_lanes(model: Model) -> bool:
    network = model.network
    weights = list(network.parameters())
    return (
        all(weight.device.type == "cpu" and weight.dtype == torch.float32 for weight in weights)
        and sum(map(torch.numel, weights)) - network.get_input_embeddings().weight.numel() <= MOST_WEIGHTS
        and bool(model.abilities.signals)  # lanes write the attention out
        and all(is_library_code(module) for module in network.modules())
        and not _remembers(model)
    )


def is_library_code(module: nn.Module) -> bool:
    """A model's own code, or a user's hook, may count on seeing one pass at a time."""
    code = [type(module), module.forward, *module._forward_pre_hooks.values(), *module._forward_hooks.values()]
    packages = {(getattr(part, "__module__", None) or "").partition(".")[0] for part in code}
    return packages.issubset(_LIBRARIES) and not hasattr(module, "_hf_hook")  # accelerate's, under another name


def _remembers(model: Model) -> bool:
    """Whether a pass leaves something in the modules, such as a recurrent state or a table for the last length."""
    network = model.network
    if network not in _REMEMBERS:
        ids = model.check_sentence()[:, :3]
        with evaluating(network, eager=True), checking():
            before = list(contents_of(network))
            network(input_ids=ids, attention_mask=torch.ones_like(ids))
            _REMEMBERS[network] = list(map(id, contents_of(network))) != list(map(id, before))
    return _REMEMBERS[network]


def contents_of(network: nn.Module) -> Iterator[object]:
    for module in network.modules():
        yield from vars(module).values()
        yield from module.buffers(recurse=False)
