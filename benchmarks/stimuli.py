"""The regions' surprisals of `headwise stimuli`, and their speed, beside minicons'.

pip install '.[benchmarks]'
python -m benchmarks.stimuli SUITES [--limit ITEMS] [--model NAME]

SUITES is `syntaxgym:` or a folder of suites. Both are timed from the sentences to the surprisal of every region,
without loading. minicons scores each distinct sentence once with `token_score`, sorted by length, at the best of
several batch sizes.
"""

import argparse

import numpy as np
from minicons import scorer

import headwise
from benchmarks.measure import seconds, show
from headwise.models.loading.model_source import source_of
from headwise.models.scoring.language_model import language_model
from headwise.models.tokenization.reading import Reading
from headwise.studies.stimuli.surprisal import ReadStimuli

BATCH_SIZES = (16, 32, 64, 128)


def ours(name):
    task_model = language_model(source_of(name, None, "cpu").read_as(Reading("auto")))

    def regions(stimuli):
        measured = ReadStimuli(task_model, stimuli, leading_space=False, windows=False).measure(trailing_spaces=False)
        return [region.bits for stimulus in stimuli.sentences for region in measured[stimulus.id].regions.values()]

    return regions


class Theirs:
    def __init__(self, name):
        self.scorer = scorer.IncrementalLMScorer(name, "cpu")
        self.scorer.model.float()
        self.tokenizer = self.scorer.tokenizer
        self.tokenizer.batch_encode_plus = self.tokenizer.__call__  # minicons calls it, and transformers 5 has none

    def by_length(self, stimuli):
        texts = list({stimulus.text for stimulus in stimuli.sentences})
        return [text for _, text in sorted(zip(map(len, self.tokenizer(texts)["input_ids"]), texts, strict=True))]

    def pieces(self, texts, size):
        batches = (texts[start : start + size] for start in range(0, len(texts), size))
        options = {"surprisal": True, "base_two": True, "bos_token": True}
        return [[bits for _, bits in row[1:]] for batch in batches for row in self.scorer.token_score(batch, **options)]

    def regions(self, stimuli, size):
        texts = self.by_length(stimuli)
        offsets = self.tokenizer(texts, return_offsets_mapping=True)["offset_mapping"]
        scored = dict(zip(texts, zip(offsets, self.pieces(texts, size), strict=True), strict=True))
        return [
            sum(bits for (_, end), bits in zip(*scored[stimulus.text], strict=True) if region.start < end <= region.end)
            for stimulus in stimuli.sentences
            for region in stimulus.regions
        ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("suites")
    parser.add_argument("--limit", type=int, help="items of each suite")
    parser.add_argument("--model", default="openai-community/gpt2")
    asked = parser.parse_args()
    stimuli = headwise.load_stimuli(asked.suites, limit=asked.limit)
    first, second = ours(asked.model), Theirs(asked.model)
    texts = second.by_length(stimuli)
    first(stimuli.first(2)), second.pieces(texts[:2], 2)  # brings the weights into memory
    middle = texts[len(texts) // 2 :][: 2 * max(BATCH_SIZES)]
    size = min(BATCH_SIZES, key=lambda size: seconds(lambda: second.pieces(middle, size)))
    found = []
    fast = seconds(lambda: found.append(first(stimuli)))
    slow = seconds(lambda: found.append(second.regions(stimuli, size)))
    show(f"{len(stimuli):,} sentences", fast, "s")
    show(f"  minicons, at batch size {size}", slow, "s")
    show("  headwise is faster by", slow / fast, "×", "3")
    show(
        "  the largest difference in a region, in bits",
        1e3 * np.abs(np.subtract(found[0], found[-1])).max(),
        "/1000",
        "10",
    )
