"""The heads' effects of `headwise patch`, beside a plain loop that patches every head with a hook.

python -m benchmarks.patch

GPT-2 on indirect-object prompts. The loop reads all the scored prompts as one batch, and makes only the last logits.
"""

import numpy as np
import torch

import headwise
from benchmarks.indirect_objects import contrasts
from benchmarks.measure import seconds, show
from headwise.models.loading.model_source import source_of
from headwise.models.scoring.language_model import language_model
from headwise.models.tokenization.reading import Reading
from headwise.studies.patch import from_contrasts
from headwise.studies.patch.experiment import PatchingExperiment
from headwise.studies.patch.plan import PatchingPlan

SAMPLE, STRONGEST = 24, 20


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


def main():
    task_model = language_model(source_of("openai-community/gpt2", None, "cpu").read_as(Reading("auto")))
    _, sample = from_contrasts.split(task_model.model, headwise.load_contrasts(list(contrasts())), SAMPLE, 0)
    experiment, scored, found = PatchingExperiment(task_model, sample), sample.scored, {}

    def ours():
        estimated = experiment.estimate()
        changes = experiment.patch(PatchingPlan.of(sample, estimated.estimates, STRONGEST, 0, {}), 0, only_heads=True)
        gap = estimated.gap[: len(scored)].mean()
        found["ours"] = {head: change.mean() / gap for (_, head, _), change in changes.items()}
        found["estimates"] = estimated.estimates[: len(scored)].mean(0).ravel() / gap

    def plain():
        found["plain"] = plain_effects(task_model.network, task_model.model.tokenizer, [i.contrast for i in scored])

    fast, slow = seconds(ours), seconds(plain)
    effects, exact = found["ours"], found["plain"]
    shared = set(sorted(effects, key=lambda head: -abs(effects[head]))[:10]) & set(np.argsort(-abs(exact))[:10])
    show(f"estimates of all heads, and {STRONGEST} patched exactly", fast, "s")
    show("the plain loop", slow, "s")
    show("  headwise is faster by", slow / fast, "×", "5")
    show("  of the ten strongest heads, the same are", len(shared), "", "10")
    show("  their effects differ by at most", 1e6 * max(abs(effects[at] - exact[at]) for at in effects), "in 10⁶")
    show(
        "  estimates and exact effects of all heads correlate at",
        np.corrcoef(found["estimates"], exact)[0, 1],
        "",
        "0.95",
    )


if __name__ == "__main__":
    main()
