"""Two toy languages, and decoders wired by hand that read a noun's number and gender in known ways."""

from itertools import product

import tokenizers
import torch
import transformers

from tests.corpora.tasks.samples import conllu, write

STEMS = [first + vowel for first in "bdfgklmp" for vowel in "aeiou"]
NUMBERS, GENDERS = {"Sing": "", "Plur": "s"}, {"Masc": "on", "Fem": "an"}
LANGUAGES = {"north": "t", "south": "v"}
ADVERBS = ["often", "never", "then", "also", "still", "just", "now"]
NUMBER, GENDER, SOUTHERN_GENDER, IS_NOUN, IS_ECHO, ECHOED, VERB_NUMBER, VERB_GENDER, TASTE, OWN = range(2, 12)
"""Units of the state. Both languages share `NUMBER`. From `OWN` on, each word has numbers that mean nothing."""
WIDTH, READING_LAYER = 64, 3


def noun(language, stem, number):
    """With its lemma and its gender, which goes with the stem."""
    gender = list(GENDERS)[STEMS.index(stem) % 2]
    lemma = stem + LANGUAGES[language] + GENDERS[gender]
    return lemma + NUMBERS[number], lemma, gender


def verb(number, gender):
    return "sleep" + GENDERS[gender] + NUMBERS[number]


def echo(number):
    """A word outside the subject that repeats its number."""
    return "so" + NUMBERS[number]


NOUNS = list(product(LANGUAGES, STEMS, NUMBERS))
WORDS = ["<s>", "<unk>", "the", ".", *ADVERBS, *map(echo, NUMBERS), *(verb(*x) for x in product(NUMBERS, GENDERS))]
WORDS += [noun(*which)[0] for which in NOUNS]


def sentence(language, stem, number, adverb):
    form, lemma, gender = noun(language, stem, number)
    shown = f"Gender={gender}|Number={number}"
    return conllu(
        f"1 the the DET _ Number={number} 2 det",
        f"2 {form} {lemma} NOUN _ {shown} 5 nsubj",
        f"3 {echo(number)} so ADV _ _ 5 advmod",
        f"4 {adverb} {adverb} ADV _ _ 5 advmod",
        f"5 {verb(number, gender)} sleep VERB _ {shown}|Mood=Ind|Tense=Past|VerbForm=Fin 0 root",
        "6 . . PUNCT _ _ 5 punct",
    )


def treebank(folder, language="north", plural_stems=STEMS):
    """Sentences such as `the batons sos often sleepons .`, three for each form of a noun."""
    forms = [(stem, "Sing") for stem in STEMS] + [(stem, "Plur") for stem in plural_stems]
    sentences = [
        sentence(language, stem, number, ADVERBS[(at + turn) % len(ADVERBS)])
        for at, (stem, number) in enumerate(forms)
        for turn in range(3)
    ]
    return write(folder / f"{language}.conllu", "".join(sentences))


def tokenizer():
    core = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: at for at, word in enumerate(WORDS)}, "<unk>"))
    core.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, bos_token="<s>", eos_token="<s>", unk_token="<unk>"
    )


@torch.no_grad()
def network(number_from="noun"):
    """In layer 3, one head brings the noun's gender to the verb, and others bring the number. No other head writes.

    number_from: `noun`; `echo`, so that the noun's own number is encoded and never read; or `fragile echo`, whose two
    heads lose sight of the echo if any word's number is unusually high, or unusually low.
    """
    sizes = {"n_embd": WIDTH, "n_layer": 5, "n_head": 4, "n_positions": 16, "vocab_size": len(WORDS)}
    config = transformers.GPT2Config(**sizes, tie_word_embeddings=False, bos_token_id=0, eos_token_id=0)
    model = transformers.GPT2LMHeadModel(config).eval()
    # Two large units decide every state's spread, and this weight undoes it, so that the layer norms change nothing.
    for name, weight in model.named_parameters():
        weight.fill_(1000 * (2 / WIDTH) ** 0.5 if "ln_" in name and name.endswith("weight") else 0)
    embeddings, random = model.transformer.wte.weight, torch.Generator().manual_seed(0)
    embeddings[:, 0], embeddings[:, 1] = 1000, -1000
    embeddings[:, OWN:] = 0.05 * torch.randn(len(WORDS), WIDTH - OWN, generator=random)
    embeddings[[*map(WORDS.index, ADVERBS)], TASTE] = torch.linspace(-0.05, 0.05, len(ADVERBS))
    sign = {"Sing": -1.0, "Plur": 1.0, "Masc": -1.0, "Fem": 1.0}
    for language, stem, number in NOUNS:
        form, _, gender = noun(language, stem, number)
        units = [IS_NOUN, NUMBER, GENDER if language == "north" else SOUTHERN_GENDER]
        strengths = 0.9 + 0.2 * torch.rand(3, generator=random)
        embeddings[WORDS.index(form), units] = torch.tensor([1, sign[number], sign[gender]]) * strengths
    for number, gender in product(NUMBERS, GENDERS):
        embeddings[WORDS.index(echo(number)), [IS_ECHO, ECHOED]] = torch.tensor([1, sign[number]])
        reads = torch.tensor([sign[number], sign[gender], sign[number] + sign[gender]])
        model.lm_head.weight[WORDS.index(verb(number, gender)), [VERB_NUMBER, VERB_GENDER, TASTE]] = 2 * reads
    embeddings[:, OWN:] -= embeddings.sum(1, keepdim=True) / (WIDTH - OWN)  # nor does taking the mean away

    attention = model.transformer.h[READING_LAYER - 1].attn
    _, keys, values = attention.c_attn.weight.split(WIDTH, dim=1)

    def copy(head, attends_to, sources, target, strength=1.0):
        first = 16 * head
        attention.c_attn.bias[first] = 4
        for unit, weight in attends_to.items():
            keys[unit, first] = weight
        values[sources, first], attention.c_proj.weight[first, target] = 1, strength

    copy(0, {IS_NOUN: 40}, [GENDER, SOUTHERN_GENDER], VERB_GENDER)
    if number_from == "noun":
        copy(1, {IS_NOUN: 40}, [NUMBER], VERB_NUMBER)
    elif number_from == "echo":
        copy(1, {IS_ECHO: 40}, [ECHOED], VERB_NUMBER)
    else:
        for head, side in (1, 1), (2, -1):
            copy(head, {IS_ECHO: 60, NUMBER: 40 * side}, [ECHOED], VERB_NUMBER, 0.5)
    return model
