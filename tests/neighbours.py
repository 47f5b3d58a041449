"""A control for tests: a real or tiny model whose attention is limited to the neighbouring pieces."""

import inspect
from contextlib import ExitStack, contextmanager

import torch


@contextmanager
def attending_to_neighbours(network, reach=1):
    """Within the block, each piece attends only to those at most `reach` places away, and to the frame.

    The frame is the first piece, and in an encoder also the last: trained models need them to attend to. They attend
    only to themselves, so they carry nothing. Over L layers a piece can still learn of those L × `reach` places away.
    `network` is a transformers model, such as BERT, RoBERTa, GPT-2 or Llama, with or without its task head.
    """

    def limit(module, args, kwargs):
        call = inspect.signature(module.forward).bind(*args, **kwargs)
        states, mask = call.arguments["hidden_states"], call.arguments.get("attention_mask")
        place = torch.arange(states.shape[1], device=states.device)
        query, key = place[:, None], place[None, :]
        causal = getattr(module, "is_causal", False)
        if mask is None:
            mask = (key <= query) | (not causal)
        seen = mask if mask.dtype == torch.bool else mask == 0
        frame = [0] if causal else [0, seen.sum(-1, keepdim=True) - 1]
        in_frame, to_frame = (sum(at == end for end in frame) > 0 for at in (query, key))
        allowed = (key == query) | (seen & ~in_frame & (to_frame | ((key - query).abs() <= reach)))
        added = torch.where(allowed, 0, torch.finfo(states.dtype).min).to(states.dtype)
        call.arguments["attention_mask"] = added.expand(len(states), 1, len(place), len(place))
        return call.args, call.kwargs

    layers = [module for module in network.modules() if _is_attention(module)]
    innermost = [layer for layer in layers if not any(map(_is_attention, layer.children()))]
    assert innermost, "This architecture has no attention layer that takes a mask."
    with ExitStack() as hooks:
        for layer in innermost:
            hooks.callback(layer.register_forward_pre_hook(limit, with_kwargs=True).remove)
        yield network


def _is_attention(module):
    named_so = type(module).__name__.endswith("Attention")
    return named_so and "attention_mask" in inspect.signature(module.forward).parameters
