"""A toy language, and decoders wired by hand that bring its subject's number to the verb in known ways."""

import tokenizers
import torch
import transformers

from tests.corpora.tasks.samples import conllu, write

NOUNS = {"Sing": ["cat", "dog", "owl"], "Plur": ["cats", "dogs", "owls"]}
VERBS = {"Sing": "sleeps", "Plur": "sleep"}
ADVERBS = ["often", "never", "then", "also", "still", "just", "now"]
WORDS = ["<s>", "<unk>", "the", ".", *NOUNS["Sing"], *NOUNS["Plur"], *VERBS.values(), *ADVERBS]
IS_NOUN, NUMBER, RELAYED, DECIDES, TASTE, POSITION = 2, 3, 4, 5, 6, 16
"""Units of the state. `TASTE` is an adverb's own lean toward the singular, and `POSITION` the first of 16."""
RELAYS = [(1, 1), (4, 1)]


def sentence(noun, value, adverbs, after, feature="Number", values=None):
    shown, verb = f"{feature}={(values or {}).get(value, value)}", 3 + len(adverbs)
    return conllu(
        "1 the the DET _ _ 2 det",
        f"2 {noun} {noun[:3]} NOUN _ {shown} {verb} nsubj",
        *(f"{at} {adverb} {adverb} ADV _ _ {verb} advmod" for at, adverb in enumerate(adverbs, 3)),
        f"{verb} {VERBS[value]} sleep VERB _ Mood=Ind|{shown}|Tense=Pres|VerbForm=Fin 0 root",
        *(f"{at} {adverb} {adverb} ADV _ _ {verb} advmod" for at, adverb in enumerate(after, verb + 1)),
        f"{verb + len(after) + 1} . . PUNCT _ _ {verb} punct",
    )


def treebank(path, between=2, plurals=40, **marking):
    """Sentences such as `the cats often then sleep .`, forty of them singular."""
    fillers = [(first, second) for first in ADVERBS for second in ADVERBS]
    sentences = [
        sentence(NOUNS[value][at % 3], value, fillers[at][:between], fillers[at][between:], **marking)
        for value, count in (("Sing", 40), ("Plur", plurals))
        for at in range(count)
    ]
    return write(path, "".join(sentences))


def tokenizer():
    core = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: at for at, word in enumerate(WORDS)}, "<unk>"))
    core.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, bos_token="<s>", eos_token="<s>", unk_token="<unk>"
    )


@torch.no_grad()
def network(*, attending_writes=1.0, relay_writes=0.0, attends=True, bias=0.0, relays=2, subject_heads=(2,)):
    """Head 3-2 looks at the subject. Heads 1-1 and 4-1 each look one word back, and so can pass its number along.
    With one relay, 1-1 decides alone. All other heads attend evenly and write nothing."""
    sizes = {"n_embd": 64, "n_layer": 4, "n_head": 4, "n_positions": 16, "vocab_size": len(WORDS)}
    config = transformers.GPT2Config(**sizes, tie_word_embeddings=False, bos_token_id=0, eos_token_id=0)
    model = transformers.GPT2LMHeadModel(config).eval()
    for name, weight in model.named_parameters():
        weight.fill_("ln_" in name and name.endswith("weight"))
    body, random = model.transformer, torch.Generator().manual_seed(0)
    embeddings = body.wte.weight
    embeddings[:, 0], embeddings[:, 1] = 10, -10  # so large that the layer norms scale all states alike
    for value, sign in ("Sing", 1), ("Plur", -1):
        for noun in map(WORDS.index, NOUNS[value]):
            embeddings[noun, IS_NOUN], embeddings[noun, NUMBER] = (
                1,
                sign * (0.8 + 0.4 * torch.rand(1, generator=random)),
            )
        model.lm_head.weight[WORDS.index(VERBS[value]), [DECIDES, TASTE, 0]] = sign * torch.tensor([10.0, 1.0, bias])
    embeddings[[*map(WORDS.index, ADVERBS)], TASTE] = torch.linspace(-0.5, 0.5, len(ADVERBS))
    body.wpe.weight[:, POSITION : POSITION + 16] = torch.eye(16)

    def parts(layer, head, source, target, strength):
        """Makes the head copy one unit to another. Returns its queries' and keys' weights, and its queries' bias."""
        attention, first = body.h[layer - 1].attn, 16 * (head - 1)
        queries, keys, values = attention.c_attn.weight.split(64, dim=1)
        values[source, first], attention.c_proj.weight[first, target] = 1, strength
        own = slice(first, first + 16)
        return queries[:, own], keys[:, own], attention.c_attn.bias[own]

    for head in subject_heads:
        _, keys, always = parts(3, head, NUMBER, DECIDES, attending_writes)
        keys[IS_NOUN, 0], always[0] = 10, 10 * attends
    path = (NUMBER, RELAYED, DECIDES) if relays == 2 else (NUMBER, DECIDES)
    for place, source, target in zip(RELAYS, path, path[1:], strict=False):
        queries, keys, _ = parts(*place, source, target, 2 * relay_writes)
        queries[POSITION + 1 : POSITION + 16, :15], keys[POSITION : POSITION + 15, :15] = (
            12 * torch.eye(15),
            12 * torch.eye(15),
        )
    return model
