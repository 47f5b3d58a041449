"""Does the model look beyond the neighbouring words? Only a pair with an attractor can show that."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from headwise.corpora.minimal_pairs.pair import MinimalPairs
from headwise.errors import NotApplicable
from headwise.models.tokenization.words import spaced_words
from headwise.studies.judge import items
from headwise.studies.judge.judging import Judge


def judge_attractors(judging: Judge, scored: pd.DataFrame, further: MinimalPairs) -> tuple[MinimalPairs, pd.DataFrame]:
    """The pairs with an attractor, and their judgements from the whole sentence, the window and no words.

    `scored`: the judgements of the sample. `further`: more pairs, all of which the model can read.
    """
    own = scored[scored["attractors"] > 0]
    added = judging.compare_texts([(pair.good, pair.bad) for pair in further.sentences], "Further attractors")
    pairs = replace(judging.pairs, sentences=(*(judging.pairs.sentences[at] for at in own.index), *further.sentences))
    whole = pd.concat([own[added.columns], added] if len(added) else [own[added.columns]], ignore_index=True)
    table = items.describe(pairs).join(whole).assign(in_sample=np.arange(len(pairs)) < len(own))

    windows = [window(pair.good, pair.bad) for pair in pairs.sentences]
    table["window_good"], table["window_bad"] = [good for good, _ in windows], [bad for _, bad in windows]
    table["window_margin"] = judging.compare_texts(windows, "Windows")["margin"]
    # As for the other baselines, a tie is worth a half. So is a window with no piece to score.
    table["window"] = (np.sign(table["window_margin"].fillna(0)) + 1) / 2
    with suppress(NotApplicable):  # a few models cannot be made blind, and the finding names the controls that it has
        if "blind" in own:
            table["blind"] = np.concatenate([own["blind"], judging.when_word_blind(further)])
        else:
            table["blind"] = judging.when_word_blind(pairs)
    return pairs, table


def window(good: str, bad: str) -> tuple[str, str]:
    """The control's texts: from the word before the first that differs to the word after the last that does."""
    spans = [spaced_words(text) for text in (good, bad)]
    good_words, bad_words = (
        [text[start:end] for start, end in own] for text, own in zip((good, bad), spans, strict=True)
    )
    same_start = _in_common(good_words, bad_words)
    same_end = _in_common(good_words[same_start:][::-1], bad_words[same_start:][::-1])

    def cut(text: str, words: list[tuple[int, int]]) -> str:
        kept = words[max(same_start - 1, 0) : len(words) - max(same_end - 1, 0)]
        return text[kept[0][0] : kept[-1][1]]

    return cut(good, spans[0]), cut(bad, spans[1])


def _in_common(first: list[str], second: list[str]) -> int:
    """The number of words with which both begin."""
    shorter = min(len(first), len(second))
    return next((at for at in range(shorter) if first[at] != second[at]), shorter)
