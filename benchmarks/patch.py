"""The heads' effects of `headwise patch`, beside a plain loop that patches every head with a hook.

python -m benchmarks.patch
python -m benchmarks.patch --peers PYTHON

GPT-2 on indirect-object prompts. The loop reads all the scored prompts as one batch, and makes only the last logits.
With `--peers`, every head is patched exactly, beside TransformerLens and nnsight in the environment of that Python.
"""

import json
import subprocess
import time
from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import torch

import headwise
from benchmarks.indirect_objects import contrasts
from benchmarks.measure import show
from headwise.models.loading.model_source import source_of
from headwise.models.scoring.language_model import language_model
from headwise.models.tokenization.reading import Reading
from headwise.studies.patch import from_contrasts
from headwise.studies.patch.experiment import PatchingExperiment
from headwise.studies.patch.plan import PatchingPlan

MODEL, STRONGEST = "openai-community/gpt2", 20


@torch.no_grad()
def plain_effects(network, tokenizer, scored):
    tokenizer.pad_token, rows = tokenizer.eos_token, torch.arange(len(scored))
    inputs, other_inputs = (
        tokenizer([tokenizer.eos_token + getattr(row, name) for row in scored], padding=True, return_tensors="pt")
        for name in ("context", "other_context")
    )
    answers = torch.tensor([tokenizer.encode(f" {row.answer} {row.other_answer}") for row in scored])

    def logit_difference(batch):
        states = network.transformer(**batch, use_cache=False)[0][rows, batch["attention_mask"].sum(1) - 1]
        logits = network.lm_head(states).gather(1, answers)
        return (logits[:, 0] - logits[:, 1]).mean().item()

    projections, outputs = [block.attn.c_proj for block in network.transformer.h], []
    hooks = [module.register_forward_pre_hook(lambda _, args: outputs.append(args[0])) for module in projections]
    on_context = logit_difference(inputs)
    for hook in hooks:
        hook.remove()
    on_other, effects = logit_difference(other_inputs), []
    for module, kept in zip(projections, outputs, strict=True):
        for own in torch.eye(network.config.n_head).bool().repeat_interleave(64, dim=1):
            with module.register_forward_pre_hook(lambda _, args, own=own, kept=kept: kept.where(own, args[0])):
                effects.append((logit_difference(other_inputs) - on_other) / (on_context - on_other))
    return np.array(effects)


def our_effects(experiment, sample, n_exact):
    """The exact effects of the strongest heads, by the head's number, and the estimates of all."""
    estimated, scored = experiment.estimate(), slice(len(sample.scored))
    changes = experiment.patch(PatchingPlan.of(sample, estimated.estimates, n_exact, 0, {}), 0, only_heads=True)
    gap = estimated.gap[scored].mean()
    effects = {head: change.mean() / gap for (_, head, _), change in changes.items()}
    return effects, estimated.estimates[scored].mean(0).ravel() / gap


def against_the_loop(task_model, sample, clock):
    experiment, start = PatchingExperiment(task_model, sample), clock()
    effects, estimates = our_effects(experiment, sample, STRONGEST)
    fast = clock() - start
    exact = plain_effects(task_model.network, task_model.model.tokenizer, [item.contrast for item in sample.scored])
    slow = clock() - start - fast
    shared = set(sorted(effects, key=lambda head: -abs(effects[head]))[:10]) & set(np.argsort(-abs(exact))[:10])
    show(f"estimates of all heads, and {STRONGEST} patched exactly", fast, "s")
    show("the plain loop", slow, "s")
    show("  headwise is faster by", slow / fast, "×", "5")
    show("  of the ten strongest heads, the same are", len(shared), "", "10")
    show("  their effects differ by at most", 1e6 * max(abs(effects[at] - exact[at]) for at in effects), "in 10⁶")
    show("  estimates and exact effects of all heads correlate at", np.corrcoef(estimates, exact)[0, 1], "", "0.95")


def against_peers(task_model, sample, clock, python):
    """headwise's time includes its checks of the model and its estimates, which the peers do not make."""
    abilities, start = task_model.model.abilities, clock()
    n_heads = abilities.layers * abilities.heads
    effects, _ = our_effects(PatchingExperiment(task_model, sample, states=False), sample, n_heads)
    ours, times = clock() - start, []
    show(f"headwise: all {n_heads} heads on {len(sample.scored)} contrasts", ours, "s")
    prompts = [
        (contrast.context, contrast.other_context, contrast.answer, contrast.other_answer)
        for contrast in (item.contrast for item in sample.scored)
    ]
    for peer in "nnsight", "transformer-lens":
        job = json.dumps({"peer": peer, "model": MODEL, "prompts": prompts, "clock": clock.__name__})
        command = [python, "-P", Path(__file__).with_name("patch_peers.py")]
        printed = subprocess.run(command, input=job, stdout=subprocess.PIPE, text=True, check=True).stdout
        found = json.loads(printed.splitlines()[-1])
        times.append(found["seconds"])
        show(f"{peer} {found['version']}", found["seconds"], "s")
        apart = max(abs(effects[head] - found["effects"][head]) for head in range(n_heads))
        show("  the effects differ by at most", 1e6 * apart, "in 10⁶", "1,000")
    show("headwise is faster than the faster of them by", min(times) / ours, "×", "3")


def main():
    parser = ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--peers", metavar="PYTHON", help="a Python that has transformer-lens and nnsight")
    parser.add_argument("--sample", type=int, default=24, help="contrasts, of which two thirds are scored")
    parser.add_argument("--processor-time", action="store_true", help="for one thread of a busy machine")
    options = parser.parse_args()
    clock = time.process_time if options.processor_time else time.perf_counter
    task_model = language_model(source_of(MODEL, None, "cpu").read_as(Reading("auto")))
    _, sample = from_contrasts.split(task_model.model, headwise.load_contrasts(list(contrasts())), options.sample, 0)
    if options.peers:
        against_peers(task_model, sample, clock, options.peers)
    else:
        against_the_loop(task_model, sample, clock)


if __name__ == "__main__":
    main()
