"""Every head of GPT-2, patched with TransformerLens or nnsight. `benchmarks.patch --peers` runs this file.

It imports nothing of headwise. It reads its job as JSON, and prints the effects and the seconds without loading.
"""

import json
import sys
import time
from importlib.metadata import version

import torch
from transformers import AutoTokenizer

LAYERS = HEADS = 12
HEAD_SIZE = 64


class Prompts:
    """One batch of contexts and one of other contexts, after a start token and padded on the right."""

    def __init__(self, model, prompts):
        tokenizer = AutoTokenizer.from_pretrained(model)
        tokenizer.pad_token = tokenizer.eos_token
        context, other = (
            tokenizer([tokenizer.eos_token + prompt[side] for prompt in prompts], padding=True, return_tensors="pt")
            for side in (0, 1)
        )
        self.context, self.other = context["input_ids"], other["input_ids"]
        self.last = torch.arange(len(prompts)), context["attention_mask"].sum(1) - 1
        self.answers = torch.tensor([tokenizer.encode(f" {answer} {other}") for _, _, answer, other in prompts])


def transformer_lens(name, prompts):
    """The library's own function for this, with a cache of the heads' outputs alone."""
    from transformer_lens import patching
    from transformer_lens.model_bridge import TransformerBridge

    model = TransformerBridge.boot_transformers(name, device="cpu").eval()
    model(prompts.other)  # brings the weights into memory

    def logit_difference(logits):
        both = logits[prompts.last].gather(1, prompts.answers)
        return (both[:, 0] - both[:, 1]).mean()

    def run():
        logits, cache = model.run_with_cache(prompts.context, names_filter=lambda name: name.endswith("hook_z"))
        patched = patching.get_act_patch_attn_head_out_all_pos(model, prompts.other, cache, logit_difference)
        return logit_difference(logits), logit_difference(model(prompts.other)), patched.flatten()

    return run


def nnsight(name, prompts):
    """One trace for a layer, with an invoke for each head. It stops before the logits of the whole vocabulary."""
    from nnsight import TransformersModel, save

    model = TransformersModel(name, dispatch=True, device="cpu")
    blocks, rows = model.transformer.h, model.lm_head.weight[prompts.answers]
    direction = rows[:, 0] - rows[:, 1]

    def logit_difference(states):
        return (states[prompts.last] * direction).sum(1).mean()

    def unpatched(ids):
        with model.trace(ids) as tracer:
            heads = save([block.attn.c_proj.input for block in blocks])
            states = model.transformer.ln_f.output.save()
            tracer.stop()
        return logit_difference(states), heads

    def patched(layer, source):
        with model.trace() as tracer:
            found = save([])
            for head in range(HEADS):
                with tracer.invoke(prompts.other):
                    units = slice(head * HEAD_SIZE, (head + 1) * HEAD_SIZE)
                    blocks[layer].attn.c_proj.input[:, :, units] = source[:, :, units]
                    found.append(logit_difference(model.transformer.ln_f.output))
                    if head == HEADS - 1:
                        tracer.stop()
        return torch.stack(list(found))

    def run():
        (on_context, heads), (on_other, _) = unpatched(prompts.context), unpatched(prompts.other)
        return on_context, on_other, torch.cat([patched(layer, heads[layer]) for layer in range(LAYERS)])

    unpatched(prompts.other)
    return run


def main():
    job = json.load(sys.stdin)
    torch.set_grad_enabled(False)
    load = {"transformer-lens": transformer_lens, "nnsight": nnsight}[job["peer"]]
    run, clock = load(job["model"], Prompts(job["model"], job["prompts"])), getattr(time, job["clock"])
    start = clock()
    on_context, on_other, patched = run()
    seconds, effects = clock() - start, (patched - on_other) / (on_context - on_other)
    print(json.dumps({"version": version(job["peer"]), "seconds": seconds, "effects": effects.tolist()}))


if __name__ == "__main__":
    main()
