"""Patching the slow way: one contrast, one answer and one hook at a time. It shares no code with headwise."""

import torch

from tests.plain import PARTS

FEED_FORWARD = {"distilbert": "ffn", "albert": "ffn_output"} | dict.fromkeys(
    ["modernbert", "gpt2", "llama", "mistral", "qwen2"], "mlp"
)


def of_head(values, head):
    """Every tiny model has four."""
    return values.chunk(4, dim=-1)[head - 1]


class Plain:
    def __init__(self, network, tokenizer, row, projections=None):
        """The contexts of the row have no blank. With the output `projections`, the heads of any model are patched."""
        self.network, self.tokenizer, self.row = network, tokenizer, row
        self.causal, self.kind = tokenizer.mask_token_id is None, network.config.model_type
        self.projections = projections

    def modules(self, part):
        if self.projections:
            return self.projections
        path = {"heads": PARTS[self.kind][2], "feed_forward": FEED_FORWARD.get(self.kind, "output.dense")}.get(part, "")
        return [block.get_submodule(path) for block in self.network.base_model.get_submodule(PARTS[self.kind][0])]

    def inputs(self, context, answer):
        """The IDs, the places where the answer is read, and its pieces."""
        before, with_answer = (
            self.tokenizer.encode(x, add_special_tokens=False) for x in (context, f"{context} {answer}")
        )
        pieces = with_answer[len(before) :]
        if self.causal:
            return [self.tokenizer.eos_token_id, *with_answer], range(len(before), len(with_answer)), pieces
        ids, places = self.tokenizer.encode(f"{context} {answer}."), range(1 + len(before), 1 + len(with_answer))
        return [self.tokenizer.mask_token_id if at in places else piece for at, piece in enumerate(ids)], places, pieces

    def run(self, context, answer, part="", edit=lambda layer, value: value):
        """The answer's log-probability, and what each layer had in that part."""
        seen = []

        def hook(_, args, output=None):
            value = output if part == "feed_forward" else args[0]
            seen.append(edit(len(seen) + 1, value.clone()))
            return seen[-1] if part == "feed_forward" else (seen[-1], *args[1:])

        register = "register_forward_hook" if part == "feed_forward" else "register_forward_pre_hook"
        hooks = [getattr(module, register)(hook) for module in self.modules(part)]
        ids, places, pieces = self.inputs(context, answer)
        log_p = self.network(torch.tensor([ids])).logits[0].log_softmax(-1)
        for handle in hooks:
            handle.remove()
        return log_p[list(places), pieces].sum(), seen

    def logit_difference(self, log_prob):
        return float(log_prob(self.row.answer) - log_prob(self.row.other_answer))

    @torch.no_grad()
    def unpatched(self, context):
        return self.logit_difference(lambda answer: self.run(context, answer)[0])

    def with_heads(self, answer, heads, source):
        def edit(layer, value):
            for head in (head for at, head in heads if at == layer):
                of_head(value, head).copy_(of_head(source[layer - 1], head))
            return value

        return self.run(self.row.other_context, answer, "heads", edit)

    @torch.no_grad()
    def heads(self, heads, through=None):
        def log_prob(answer):
            found, outputs = self.with_heads(answer, heads, self.run(self.row.context, answer, "heads")[1])
            return self.with_heads(answer, [through], outputs)[0] if through else found

        return self.logit_difference(log_prob)

    @torch.no_grad()
    def part(self, part, layer):
        """A feed-forward block, or the state that enters that layer at the cue."""

        def log_prob(answer):
            source = self.run(self.row.context, answer, part)[1]
            first, second = (
                torch.tensor(self.inputs(text, answer)[0]) for text in (self.row.context, self.row.other_context)
            )
            where = (first != second)[:, None] | (part == "feed_forward")
            edit = lambda at, value: torch.where(where, source[at - 1], value) if at == layer else value  # noqa: E731
            return self.run(self.row.other_context, answer, part, edit)[0]

        return self.logit_difference(log_prob)

    def estimate(self, layer, head):
        def product(answer):
            source = self.run(self.row.context, answer, "heads")[1][layer - 1]
            found, outputs = self.run(self.row.other_context, answer, "heads")
            (gradient,) = torch.autograd.grad(found, outputs[layer - 1])
            return of_head((source - outputs[layer - 1]) * gradient, head).sum().detach()

        return self.logit_difference(product)
