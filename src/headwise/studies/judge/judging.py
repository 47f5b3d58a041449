"""A pair is right if the good sentence has the higher log-probability (Warstadt et al. 2020)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain

import numpy as np
import pandas as pd
import torch

from headwise.corpora.minimal_pairs.pair import MinimalPairs
from headwise.errors import HeadwiseError
from headwise.models.hooks.hook_points import find_sites
from headwise.models.loading.task_heads import TaskModel
from headwise.models.passes.masking import masked
from headwise.models.passes.word_blind import word_blind
from headwise.models.runtime.active_masks import edited_states
from headwise.models.scoring import Scorer
from headwise.models.scoring.texts import ReadText, read_texts
from headwise.models.states.layer_choice import LayerChoice
from headwise.models.tokenization.pieces import SPECIAL, Pieces
from headwise.report.wording import counted
from headwise.runs.inputs import parse_head
from headwise.stats.random_heads import as_many_others_nearby

_WORST = 2000
"""So many pairs keep their words' surprisal, the worst of each paradigm."""


class Judge:
    """A model with the pairs that it can read. Lists of texts hold each pair's good sentence, then its bad one."""

    def __init__(
        self, task_model: TaskModel, pairs: MinimalPairs, scoring: str, *, mean: bool, in_training: bool = False
    ) -> None:
        self._model, self._mean = task_model.model, mean
        self.scoring = "log-probability" if self._model.abilities.causal else scoring
        # Which shortcuts are exact may change as a model is trained, so they are then tried anew for each scoring.
        new_scorer = partial(Scorer, task_model, whole_words=scoring != "pll")
        self._scorer: Callable[[], Scorer] = new_scorer if in_training else cache(new_scorer)
        self._scorer()  # refuses a model that cannot score
        read, refused = read_texts(self._model, (text for pair in pairs.sentences for text in (pair.good, pair.bad)))
        reasons = (
            refused.get(pair.good) or refused.get(pair.bad) or self._unscored_start(read[pair.good], read[pair.bad])
            for pair in pairs.sentences
        )
        self.pairs = pairs.without({index: reason for index, reason in enumerate(reasons) if reason})
        self._texts = [read[text] for pair in self.pairs.sentences for text in (pair.good, pair.bad)]
        self._pieces = [text.pieces for text in self._texts]
        self.tally = self._model.tally(self._pieces)
        self._wanted = self._wanted_in(self._pieces)

    def _unscored_start(self, good: ReadText, bad: ReadText) -> str:
        """Why the pair is left out, if it is. Only --start-token no keeps a pair whose difference gets no score."""
        if not self._model.abilities.causal or self._model.reading.start_token == "no":
            return ""
        if good.pieces.ids[0] == bad.pieces.ids[0]:
            return ""
        return "its sentences differ in the first piece, and a model without a start token needs --prompt to score that"

    def _wanted_in(self, texts: Sequence[Pieces]) -> list[np.ndarray] | None:
        if self.scoring != "target":
            return None
        twins = zip(texts[::2], texts[1::2], strict=True)
        return [pieces for good, bad in twins for pieces in words_that_differ(good, bad)]

    def log_probs(self, description: str = "Scoring", off: Sequence[np.ndarray] | None = None) -> list[np.ndarray]:
        return self._scorer()(self._pieces, wanted=self._wanted, off=off, description=description)

    def lens_layers(self, step: int) -> list[int]:
        """Empty for a model whose layers cannot be skipped, as they cannot while their states are edited."""
        if edited_states(self._model.network):
            return []
        try:
            can_skip = bool(find_sites(self._model.network).blocks)
        except HeadwiseError:
            can_skip = False
        return LayerChoice(step=step).numbers(self._model.depth)[1:] if can_skip else []

    def log_probs_by_layer(self, layers: Sequence[int]) -> list[list[np.ndarray]]:
        """The logit lens (nostalgebraist 2020). The last are the whole model's."""
        return self._scorer().by_layer(self._pieces, layers, wanted=self._wanted)

    def compare(self, log_probs: Sequence[np.ndarray]) -> pd.DataFrame:
        """A tie is not right."""
        sums = np.array([np.nansum(of_text) for of_text in log_probs]).reshape(-1, 2)
        pieces = np.array([np.isfinite(of_text).sum() for of_text in log_probs]).reshape(-1, 2)
        good, bad = (sums / pieces if self._mean else sums).T
        table = pd.DataFrame(sums, columns=["good_log_prob", "bad_log_prob"])
        table[["good_pieces", "bad_pieces"]] = pieces
        return table.assign(margin=good - bad, correct=good > bad, tie=good == bad)

    def readable(self, others: MinimalPairs) -> MinimalPairs:
        """Those of some other pairs that the model can read. There may be none."""
        read = self._read([(pair.good, pair.bad) for pair in others.sentences])
        return replace(others, sentences=tuple(others.sentences[at] for at in read))

    def compare_texts(self, twins: Sequence[tuple[str, str]], description: str) -> pd.DataFrame:
        """For other good and bad texts than its own. The index gives the places of those that the model can read."""
        read = self._read(twins)
        texts = list(chain.from_iterable(read.values()))
        log_probs = self._scorer()(texts, wanted=self._wanted_in(texts), description=description) if texts else []
        return self.compare(log_probs).set_axis(list(read))

    def when_word_blind(self, pairs: MinimalPairs) -> np.ndarray:
        """1 where the model prefers the good sentence without seeing any word, 0 for the bad one, a half for a tie.

        It then goes by how common and how long the forms are, often better than by either alone.
        """
        if not len(pairs):
            return np.zeros(0)
        with word_blind(self._model):
            margins = self.compare_texts([(pair.good, pair.bad) for pair in pairs.sentences], "Without words")["margin"]
        return (np.sign(margins.to_numpy()) + 1) / 2

    def _read(self, twins: Sequence[tuple[str, str]]) -> dict[int, tuple[Pieces, Pieces]]:
        read = read_texts(self._model, chain.from_iterable(twins))[0] if twins else {}
        return {
            at: (read[good].pieces, read[bad].pieces)
            for at, (good, bad) in enumerate(twins)
            if good in read and bad in read and not self._unscored_start(read[good], read[bad])
        }

    def heads_named(self, names: Sequence[str]) -> np.ndarray:
        sites = find_sites(self._model.network)
        off = np.zeros((len(sites.layer_numbers), sites.heads), dtype=bool)
        for name in names.split(",") if isinstance(names, str) else names:
            layer, head = parse_head(name, sites.layer_numbers, sites.heads)
            off[sites.layer_numbers.index(layer), head - 1] = True
        if 2 * off.sum() > off.size:
            raise HeadwiseError(
                f"--mask-heads names {off.sum()} of the {off.size} heads, which leaves too few others to compare them "
                "with. Name at most half, or call judge inside headwise.mask_heads."
            )
        return off

    def names_of(self, off: np.ndarray) -> list[str]:
        return [f"{self._model.abilities.layer_numbers[layer]}-{head + 1}" for layer, head in np.argwhere(off)]

    def without_heads(self, off: np.ndarray, keys: pd.Series, seed: int) -> pd.DataFrame:
        """Each item has its own random heads, so an interval over items covers that draw too."""
        with masked(self._model.network, torch.from_numpy(off[None])):
            named = self.compare(self.log_probs("With the heads off"))
        sentence, distinct = pd.factorize(keys, sort=True)
        random, draws = np.random.default_rng(seed), np.empty((len(distinct), *off.shape))
        for layers in off.any(1), ~off.any(1):  # the other layers' numbers are seldom needed, and come last
            draws[:, layers] = random.random(draws[:, layers].shape)
        drawn = as_many_others_nearby(off, draws)
        others = self.compare(self.log_probs("With random heads off", [drawn[at] for at in sentence.repeat(2)]))
        columns = ["margin", "correct"]
        table = named[columns].add_prefix("masked_").join(others[columns].add_prefix("random_"))
        return table.assign(random_heads=[" ".join(self.names_of(drawn[at])) for at in sentence])

    def surprisals(self, judgements: pd.DataFrame, log_probs: Sequence[np.ndarray]) -> pd.DataFrame:
        """In nats, word by word."""
        ordered = judgements.sort_values("margin", kind="stable")
        rank = ordered.groupby("paradigm").cumcount().sort_values(kind="stable")
        rows = [
            (judgements.at[index, "pair"], which, position, word, surprisal)
            for index in sorted(rank.index[:_WORST])
            for at, which in enumerate(("good", "bad"), 2 * index)
            for position, (word, surprisal) in enumerate(self._by_word(at, -log_probs[at]), 1)
        ]
        return pd.DataFrame(rows, columns=["pair", "sentence", "position", "word", "surprisal"])

    def _by_word(self, at: int, surprisals: np.ndarray) -> list[tuple[str, float]]:
        """A target is scored without the punctuation that touches it, so its word has the sum of the scored pieces."""
        text = self._texts[at]
        if self._wanted is None:
            return text.by_word(surprisals)
        is_scored = self._wanted[at]
        sums, counts = text.by_word(np.where(is_scored, surprisals, 0)), text.by_word(is_scored.astype(float))
        return [(word, total if count else np.nan) for (word, total), (_, count) in zip(sums, counts, strict=True)]

    def caveats(self, judgements: pd.DataFrame) -> Iterator[str]:
        if ties := int(judgements["tie"].sum()):
            yield (
                f"In {counted(ties, 'pair')} both sentences have the same score, most likely because the tokenizer "
                "gives them the same pieces. A tie does not count as right."
            )
        twins = zip(self._pieces[::2], self._pieces[1::2], strict=True)
        differing = sum(bool(good.ids[0] != bad.ids[0]) for good, bad in twins)
        if self._model.abilities.causal and differing:
            yield (
                "With --start-token no, a sentence's first piece is not scored, although the two sentences differ "
                f"in that piece in {counted(differing, 'pair')}."
            )


def words_that_differ(good: Pieces, bad: Pieces) -> list[np.ndarray]:
    """In each text, the pieces of the words between those that the two begin with and end with.

    Where one text only adds words, the word after them counts too, or else the one before.
    """
    words = [[tuple(text.ids[text.word == word]) for word in _words_of(text)] for text in (good, bad)]
    shorter = min(map(len, words))
    start = next((at for at in range(shorter) if words[0][at] != words[1][at]), shorter)
    end = next((at for at in range(shorter - start) if words[0][~at] != words[1][~at]), shorter - start)
    if start + end == shorter:
        start, end = (start, end - 1) if end else (start - 1, end)
    return [np.isin(text.word, _words_of(text)[start : -end or None]) for text in (good, bad)]


def _words_of(text: Pieces) -> np.ndarray:
    return np.unique(text.word[text.word != SPECIAL])
