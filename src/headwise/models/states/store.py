"""Arrays for each sentence of a corpus, computed by a model once and then read from the cache."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from itertools import chain
from typing import Any, Protocol

import numpy as np

from headwise.models.loading.model_source import ModelSource
from headwise.models.model import Model
from headwise.models.passes.batch_loop import run_planned
from headwise.models.passes.batches import Batch, make_batch, plan_batches
from headwise.models.runtime.cache import PASSING, CacheEntry, Shard, digest, require_space
from headwise.models.runtime.memory import release_freed_memory
from headwise.models.tokenization.pieces import Alignment, Pieces
from headwise.models.tokenization.reading import Tally, Text, words_of
from headwise.paths import cache_folder
from headwise.progress import announce, progress

SHARD_BYTES = 128 * 10**6
_BATCH_BYTES = 128 * 10**6
_WORTH_SAYING = 10**6


class ArrayExtractor(Protocol):
    """What to keep of each sentence."""

    @property
    def name(self) -> str:
        """Part of the cache key: change it whenever the arrays' meaning or layout changes."""

    def align(self, model: Model, texts: Sequence[Text]) -> Alignment: ...

    def size(self, model: Model, pieces: Pieces) -> int:
        """Bytes for one sentence."""

    def reader(self, model: Model) -> Callable[[Batch], list[dict[str, np.ndarray]]]: ...


@dataclass(frozen=True)
class Store:
    key: str
    """Stands for the content."""
    model: dict[str, Any]
    """As `Model.describe` gave it."""
    refused: dict[int, str]
    """Why the model could not read a sentence. Indices elsewhere count only the others."""
    tally: Tally
    shards: list[Shard]
    """Each sentence's."""

    def get(self, sentence: int, name: str) -> np.ndarray:
        return self.shards[sentence][f"{sentence}/{name}"]


def open_stores(
    sources: Sequence[ModelSource],
    corpora: Sequence[tuple[str, Sequence[Text]]],
    extractor: ArrayExtractor,
    smaller: str = "--limit",
) -> list[list[Store]]:
    """For each model, a store for each (name, texts). Corpora of the same text share one.

    The disk is checked for all of them before any is filled. If the cache already holds them, no
    model is loaded. `smaller` names the flags that make the stores smaller.
    """
    fillers: dict[str, _Filler] = {}
    keys = [[_key(source, texts, extractor) for _, texts in corpora] for source in sources]
    for source, its_keys in zip(sources, keys, strict=True):
        for key, (name, texts) in zip(its_keys, corpora, strict=True):
            fillers[key] = fillers.get(key) or _Filler(key, source, name, texts, extractor)
    needed = sum(filler.missing_bytes() for filler in fillers.values())
    require_space(needed, smaller)
    if needed >= _WORTH_SAYING and PASSING.get() is None:
        size = f"{needed / 1e9:,.1f} GB" if needed >= 1e9 else f"{needed / 1e6:.0f} MB"
        announce(f"This run adds {size} to the cache in {cache_folder()}. It would be less with {smaller}.")
    stores = {key: filler.fill() for key, filler in fillers.items()}
    return [
        [
            replace(stores[key], tally=fillers[key].tally(texts))
            for key, (_, texts) in zip(its_keys, corpora, strict=True)
        ]
        for its_keys in keys
    ]


def _key(source: ModelSource, texts: Sequence[Text], extractor: ArrayExtractor) -> str:
    """Read by words, corpora that differ only in their spacing give the model the same text."""
    by_words = source.reading.spacing == "words"
    return digest(source.fingerprint(), extractor.name, list(map(words_of, texts)) if by_words else _content(texts))


def _content(texts: Sequence[Text]) -> str:
    return digest([text if isinstance(text, Sequence) else (text.words, text.written) for text in texts])


class _Filler:
    def __init__(
        self, key: str, source: ModelSource, name: str, texts: Sequence[Text], extractor: ArrayExtractor
    ) -> None:
        self._key, self._source, self._name, self._texts, self._extractor = (key, source, name, texts, extractor)
        self._entry = CacheEntry.of(key)
        self._label = f"{extractor.name} of {source.name} on {name}"
        with self._entry.filling(self._label):
            # The batches are fixed with the plan, so that a resumed run rounds as an unbroken one.
            self._plan = Shard(self._entry.find("plan") or self._entry.write("plan", {}, self._make_plan())).about

    def missing_bytes(self) -> int:
        return max(0, sum(shard["bytes"] for shard in self._plan["shards"]) - self._entry.size())

    def fill(self) -> Store:
        plans = self._plan["shards"]
        with self._entry.filling(self._label):
            paths = {number: path for number in range(len(plans)) if (path := self._entry.find(str(number)))}
            if missing := [number for number in range(len(plans)) if number not in paths]:
                for number, arrays in zip(missing, self._compute([plans[n]["batches"] for n in missing]), strict=True):
                    self._source.require_unchanged()
                    paths[number] = self._entry.write(str(number), arrays)
                    arrays.clear()
                    release_freed_memory()
        home: dict[int, Shard] = {}
        for number, path in paths.items():
            home |= dict.fromkeys((index for batch in plans[number]["batches"] for index in batch), Shard(path))
        refused = {int(index): reason for index, reason in self._plan["refused"].items()}
        # The same content may have been cached under another name, or from another device.
        model = self._plan["model"] | {"name": self._source.name, "device": str(self._source.device)}
        return Store(
            self._key, model, refused, Tally(**self._plan["tally"]), [home[index] for index in range(len(home))]
        )

    def tally(self, texts: Sequence[Text]) -> Tally:
        """It also counts the pieces of the text as written, so corpora that share a store each have their own."""
        if (content := _content(texts)) == self._plan["content"]:
            return Tally(**self._plan["tally"])
        name = f"tally-{content}"
        with self._entry.filling(self._label):
            if not (path := self._entry.find(name)):
                path = self._entry.write(name, {}, asdict(self._extractor.align(self._source.load(), texts).tally()))
            return Tally(**Shard(path).about)

    def _make_plan(self) -> dict[str, Any]:
        model = self._source.load()
        alignment = self._extractor.align(model, self._texts)
        self._source.require_unchanged()
        shards: list[dict[str, Any]] = []
        sizes = [self._extractor.size(model, pieces) for pieces in alignment.pieces]
        for planned in plan_batches(model, alignment.pieces):
            # With thousands of heads, what is kept of a whole batch would take gigabytes.
            at_once = max(1, _BATCH_BYTES // max(1, *(sizes[index] for index in planned)))
            for batch in (planned[start : start + at_once] for start in range(0, len(planned), at_once)):
                if not shards or shards[-1]["bytes"] >= SHARD_BYTES:
                    shards.append({"bytes": 0, "batches": []})
                shards[-1]["bytes"] += sum(sizes[index] for index in batch)
                shards[-1]["batches"].append(batch)
        return {
            "model": model.describe(),
            "content": _content(self._texts),
            "refused": alignment.refused,
            "tally": asdict(alignment.tally()),
            "shards": shards,
        }

    def _compute(self, shards: list[list[list[int]]]) -> Iterator[dict[str, np.ndarray]]:
        model = self._source.load()
        pieces, read = self._extractor.align(model, self._texts).pieces, self._extractor.reader(model)
        total = sum(len(pieces[index]) for batches in shards for batch in batches for index in batch)
        outcomes = run_planned(model, chain.from_iterable(shards), lambda part: read(make_batch(model, pieces, part)))
        with progress(f"Encoding {self._name}", total, "pieces") as bar, closing(outcomes):
            for batches in shards:
                arrays: dict[str, np.ndarray] = {}
                for batch in batches:
                    for index, extracted in zip(batch, chain.from_iterable(next(outcomes)), strict=True):
                        arrays |= {f"{index}/{name}": array for name, array in extracted.items()}
                        bar.update(len(pieces[index]))
                yield arrays
