"""What a careful researcher would write for a BERT, without headwise: one sentence at a time, with nothing wasted.

It takes α from `output_attentions` and the values from a hook, finds ‖f(x)‖ once for each key, and reduces all layers
to words at once. It makes the predictions alone: no attention profile, no statistics and no report.
"""

import torch
import transformers


class GoodLoop:
    def __init__(self, name):
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        self.network = transformers.AutoModel.from_pretrained(name, attn_implementation="eager").eval()
        self.values, heads, blocks = [], self.network.config.num_attention_heads, self.network.encoder.layer
        for block in blocks:
            block.attention.self.value.register_forward_hook(lambda _, __, values: self.values.append(values[0]))
        weights = [block.attention.output.dense.weight.detach() for block in blocks]
        self.projections = torch.stack([weight.T.unflatten(0, (heads, -1)) for weight in weights])

    @torch.inference_mode()
    def predict(self, words):
        """(word, signal, direction, layer, head): the predicted governor's position, from 1."""
        encoded = self.tokenizer(list(words), is_split_into_words=True, return_tensors="pt")
        self.values.clear()
        alpha = torch.cat(self.network(**encoded, output_attentions=True).attentions)
        values = torch.stack(self.values).unflatten(-1, (alpha.shape[1], -1)).transpose(1, 2)
        norms = torch.stack([(v @ w_o).norm(dim=-1) for v, w_o in zip(values, self.projections, strict=True)])
        word_of_piece = torch.tensor([-1 if word is None else word for word in encoded.word_ids()])
        member = (word_of_piece == torch.arange(len(words))[:, None]).float()
        maps = (member / member.sum(1, keepdim=True)) @ (torch.stack([alpha, alpha * norms[:, :, None]]) @ member.T)
        maps.diagonal(0, -2, -1).zero_()
        return (torch.stack([maps.argmax(-1), maps.argmax(-2)]) + 1).permute(4, 1, 0, 2, 3).numpy()
