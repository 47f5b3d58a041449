"""The model's passes, over a window of sentences at a time."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np
import torch
from torch import Tensor

from headwise.corpora.corpus import Sentence
from headwise.corpora.treebank import Tree
from headwise.errors import HeadwiseError, warn
from headwise.extraction.record import Extracted
from headwise.models.batches import make_batch, plan_batches
from headwise.models.capture import evaluating, hidden_states
from headwise.models.halving import run_planned
from headwise.models.kernels import FastLinear
from headwise.models.memory import release_freed_memory
from headwise.models.pieces import Pieces
from headwise.models.scoring import Scorer
from headwise.models.signals import SignalReader, require_finite, to_words
from headwise.models.source import Source
from headwise.models.task_heads import language_model
from headwise.progress import progress

WINDOW_BYTES = 150 * 10**6
"""Of results. Within a window, sentences are batched by length."""
_WINDOW_WORDS = 20_000


class Extractor:
    def __init__(
        self,
        source: Source,
        signals: Sequence[str] | None,
        layers: Sequence[int] | None,
        heads: Sequence[int] | None,
        **scoring: bool,
    ) -> None:
        self._source, self._model = source, source.load()
        model, abilities = self._model, self._model.abilities
        self._score, notes = None, list(model.notes)
        if "surprisal" in (signals or ()) or scoring["trailing_spaces"]:
            self._score = Scorer(language_model(source), **scoring)
        elif not signals and abilities.causal:
            try:
                self._score = Scorer(language_model(source), **scoring)
            except HeadwiseError as error:
                notes.append(f"There is no surprisal: {error}")
        wanted = signals or (*abilities.signals, "states")
        if lacking := [name for name in ("attention", "norm") if name in wanted and name not in abilities.signals]:
            raise HeadwiseError(f"The {lacking[0]} signal cannot be had from {model.name}: {abilities.why_not}.")
        depths = _chosen("layer", layers, range(model.depth + 1))
        self._maps = [name for name in abilities.signals if name in wanted]
        self._layers = [layer for layer in depths if layer in abilities.layer_numbers and self._maps]
        if self._maps and not self._layers and signals:
            raise HeadwiseError(f"None of these layers has attention. Those that do: {list(abilities.layer_numbers)}.")
        self._maps, self._state_layers = self._maps * bool(self._layers), depths * ("states" in wanted)
        self._heads = _chosen("head", heads, range(1, abilities.heads + 1)) * bool(self._maps)
        self._reader = SignalReader(model) if self._maps else None
        axes = {"layers": self._layers, "heads": self._heads, "state_layers": self._state_layers}
        self._about = axes | {"surprisal": scoring if self._score else None, "model": model.describe()}
        for note in notes:
            warn(note)

    def stream(self, sentences: Iterable[Sentence], n_words: int | None) -> Iterator[Extracted]:
        window, n_bytes, words = list[Sentence](), 0, 0
        with progress("Extracting", n_words, "words") as bar:
            for sentence in chain(sentences, [None]):
                if sentence is None or n_bytes >= WINDOW_BYTES or words >= _WINDOW_WORDS:
                    yield from self._extract(window)
                    bar.update(words)
                    release_freed_memory()
                    window, n_bytes, words = [], 0, 0
                if sentence is not None:
                    window.append(sentence)
                    n_bytes, words = n_bytes + self._bytes(sentence.n_words), words + sentence.n_words

    def _bytes(self, n: int) -> int:
        maps = len(self._maps) * len(self._layers) * len(self._heads)
        return 4 * n * (n * maps + len(self._state_layers) * self._model.width)

    def _extract(self, window: Sequence[Sentence]) -> Iterator[Extracted]:
        alignment = self._model.align([sentence for sentence in window if sentence.words])
        pieces, arrays = alignment.pieces, dict[int, dict[str, Any]]()
        batches = plan_batches(self._model, pieces) if self._maps or self._state_layers else []
        with closing(run_planned(self._model, batches, lambda batch: self._read(pieces, batch))) as outcomes:
            for part in chain.from_iterable(outcomes):
                arrays |= part
        log_probs = self._score(pieces) if self._score else []
        self._source.require_unchanged()
        filled, read = iter(range(len(window))), iter(range(len(pieces)))
        for sentence in window:
            known = sentence.id, sentence.words, self._about, _annotation(sentence)
            if reason := alignment.refused.get(next(filled)) if sentence.words else "it is empty":
                warn(f"Sentence {sentence.id} is skipped, because {reason}.")
                yield Extracted(*known, skipped=reason)
            else:
                at = next(read)
                surprisal = _by_word(-log_probs[at], pieces[at]) if log_probs else None
                yield Extracted(*known, **arrays.pop(at, {}), surprisal=surprisal, pieces=pieces[at].per_word())

    def _read(self, pieces: Sequence[Pieces], indices: list[int]) -> dict[int, dict[str, np.ndarray]]:
        model, batch = self._model, make_batch(self._model, pieces, indices)
        member, abilities = batch.membership(), model.abilities
        found: dict[int, dict[str, np.ndarray]] = {
            index: {name: np.empty((len(self._layers), len(self._heads), n, n), np.float32) for name in self._maps}
            for index, n in zip(indices, batch.n_words, strict=True)
        }
        heads, states = torch.tensor(self._heads, device=model.device).long() - 1, list[Tensor]()

        def observe(place: int, maps: Tensor) -> None:
            if (layer := abilities.layer_numbers[place]) in self._layers:
                for name in self._maps:
                    by_word = to_words(maps[abilities.signals.index(name)][:, heads], member).cpu().numpy()
                    for index, of_sentence, n in zip(indices, by_word, batch.n_words, strict=True):
                        found[index][name][self._layers.index(layer)] = of_sentence[:, :n, :n]

        def read_states() -> None:
            states.extend(hidden_states(model.network, batch.inputs))

        if self._reader:
            self._reader.read(batch, observe, read_states if self._state_layers else None)
        else:
            with evaluating(model.network), FastLinear():
                read_states()
        if self._state_layers:
            chosen = [states[layer] for layer in self._state_layers if layer < len(states)]
            if len(states) != model.depth + 1 or {state.shape[:-1] for state in chosen} != {batch.ids.shape}:
                raise HeadwiseError(f"{model.name} does not give a hidden state for each piece and layer.")
            if len({state.shape[-1] for state in chosen}) > 1:
                raise HeadwiseError(f"The layers of {model.name} differ in width. Choose those of one with --layers.")
            means = member / member.sum(-1, keepdim=True).clamp_min(1)
            by_layer = torch.stack([means @ state.float() for state in chosen], dim=1).cpu()
            require_finite(by_layer, model)
            for index, of_sentence, n in zip(indices, by_layer.numpy(), batch.n_words, strict=True):
                found[index]["states"] = of_sentence[:, :n].copy()
        return found


def _chosen(name: str, asked: Sequence[int] | None, numbers: range) -> list[int]:
    """In the order that was asked for."""
    chosen = list(numbers) if asked is None else [asked] if isinstance(asked, Integral | str) else list(asked)
    if asked is not None and (not chosen or any(number not in numbers for number in chosen)):
        raise HeadwiseError(
            f"The {name}s are numbered {numbers.start} to {numbers.stop - 1}, so {asked} cannot be had."
        )
    return list(dict.fromkeys(map(int, chosen)))


def _by_word(values: np.ndarray, pieces: Pieces) -> np.ndarray:
    """Words that share a piece split its value equally."""
    member = pieces.membership()
    return np.where(member, values / member.sum(0).clip(1), 0).sum(1)


def _annotation(sentence: Sentence) -> dict[str, list[Any]]:
    if not isinstance(sentence, Tree):
        return {}
    blank = ["_"] * sentence.n_words
    tags = [tag.partition("|") for tag in sentence.tags or blank]
    return {
        "lemma": list(sentence.lemmas or blank),
        "tag": [tag for tag, _, _ in tags],
        "features": [features or "_" for _, _, features in tags],
        "governor": list(sentence.governors),
        "relation": list(sentence.relations),
    }
