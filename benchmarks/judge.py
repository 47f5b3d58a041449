"""The scores of `headwise judge`, and their speed, beside minicons'.

pip install '.[benchmarks]'
python -m benchmarks.judge BLIMP_FOLDER [agreement] [decoder] [masked]
python -m benchmarks.judge TREEBANK treebank

Both are timed from the sentences to their scores, without loading. minicons takes the sentences sorted by length, at
the best of several batch sizes. It is timed on a share of them, since each of its batches costs the same alone.

`treebank` needs no minicons. It holds the whole of `headwise judge --treebank` against one pass over that file.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

import headwise
from benchmarks.measure import command, one_pass, seconds, show
from headwise.models.loading.model_source import source_of
from headwise.models.scoring.language_model import language_model
from headwise.models.tokenization.reading import Reading
from headwise.studies.judge.judging import Judge

DECODERS = ("openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M")
MASKED = ("google-bert/bert-base-cased", "FacebookAI/roberta-base")
MULTILINGUAL = "google-bert/bert-base-multilingual-cased"


def sentences(pairs):
    return [text for pair in pairs.sentences for text in (pair.good, pair.bad)]


def ours(name):
    task_model = language_model(source_of(name, None, "cpu").read_as(Reading("auto")))
    return lambda pairs, scoring: [np.nansum(x) for x in Judge(task_model, pairs, scoring, mean=False).log_probs()]


def theirs(name):
    from minicons import scorer

    model = (scorer.IncrementalLMScorer if name in DECODERS else scorer.MaskedLMScorer)(name, "cpu")
    model.model.float()  # SmolLM2 would load in bfloat16
    model.tokenizer.batch_encode_plus = model.tokenizer.__call__  # minicons calls it, and transformers 5 has none

    def score(texts, scoring, size):
        metric = {"pll": "original", "pll-word": "within_word_l2r"}[scoring]
        options = {"bos_token": True} if name in DECODERS else {"PLL_metric": metric}
        batches = (texts[start : start + size] for start in range(0, len(texts), size))
        return [x for batch in batches for x in model.sequence_score(batch, lambda x: x.sum().item(), **options)]

    return score


def agreement(folder):
    every = headwise.load_minimal_pairs(folder, limit=1)
    for name in *DECODERS, *MASKED:
        pairs = every if name in DECODERS else headwise.load_minimal_pairs(list(every.sentences[::12]))
        first, second = ours(name), theirs(name)
        for scoring in ["pll-word"] if name in DECODERS else ["pll-word", "pll"]:
            gap = np.abs(np.subtract(first(pairs, scoring), second(sentences(pairs), scoring, 8))).max()
            show(
                f"{name.split('/')[1]}{f', {scoring}' * (name in MASKED)}: the largest difference",
                1e3 * gap,
                "/1000",
                "10",
            )


def speed(name, pairs, sizes, share, target):
    first, second, texts = ours(name), theirs(name), sorted(sentences(pairs), key=len)
    first(pairs.first(2), "pll-word"), second(texts[:2], "pll-word", 2)  # brings the weights into memory
    middle = texts[len(texts) // 2 :][: max(sizes)]
    size = min(sizes, key=lambda size: seconds(lambda: second(middle, "pll-word", size)))
    sample = [text for at, text in enumerate(texts) if at // size % share == share // 2]
    slow = seconds(lambda: second(sample, "pll-word", size)) * len(texts) / len(sample)
    fast = seconds(lambda: first(pairs, "pll-word"))
    show(f"{name.split('/')[1]} on {len(pairs):,} pairs", fast, "s")
    show(f"  minicons, at batch size {size}", slow, "s")
    show("  headwise is faster by", slow / fast, "×", target)


def from_treebank(treebank, name=MULTILINGUAL):
    with tempfile.TemporaryDirectory() as folder:
        whole, _ = command("judge", name, "--treebank", treebank, "--device", "cpu", "--out", Path(folder, "result"))
        result = headwise.load_result(Path(folder, "result"))
    model = headwise.load_model(name, device="cpu")
    single = one_pass(model, model.align(headwise.load_treebank(treebank).sentences).pieces, step=3)
    show("one pass over the treebank, from every third batch", single, "s")
    show(f"the whole command, on {len(result.tables['judgements']):,} pairs", whole, "s")
    show("  which is", whole / single, "passes", "8")
    show("  of that its scoring", result.run["seconds"]["scoring"] / single, "passes")


if __name__ == "__main__":
    folder, parts = sys.argv[1], sys.argv[2:] or ["agreement", "decoder", "masked"]
    if "treebank" in parts:
        from_treebank(folder)
    if "agreement" in parts:
        agreement(folder)
    if "decoder" in parts:
        speed(DECODERS[0], headwise.load_minimal_pairs(folder, limit=100), (16, 32, 64, 128), 12, "2.5")
    if "masked" in parts:
        speed(MASKED[0], headwise.load_minimal_pairs(folder, limit=1), (1, 4, 16), 3, "1.4")
