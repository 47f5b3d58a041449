"""A decoder predicts each piece from those before it, so texts that begin alike need their beginning run once.

The tree of all prefixes is cut into rows. In a row each piece sees only its own ancestors, and has its depth as its
position. A text's last piece predicts nothing, and is not run.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field

import numpy as np
from torch import nn
from transformers import PreTrainedModel

from headwise.errors import is_out_of_memory
from headwise.models.hooks.capture import evaluating
from headwise.models.hooks.self_check import checking, is_close
from headwise.models.model import Model
from headwise.models.runtime.float32 import InFloat32, is_half
from headwise.models.scoring.queries import Queries, Request
from headwise.models.scoring.readout import inputs_of
from headwise.models.tokenization.pieces import Label, Pieces

ROW = 128
"""Wider rows repeat fewer prefixes, and spend more on attention between pieces that do not see each other."""
_NARROWEST = 16
_TOLERANCE = 1e-4
_WINDOWS = ("sliding_window", "window_size", "attention_chunk_size", "sliding_window_size")


@dataclass
class _PackedRow:
    ids: list[int] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)
    queries: list[tuple[int, int, int]] = field(default_factory=list)
    """Each one's place, target and slot."""
    off: np.ndarray | None = None
    label: Label | None = None

    def add(self, request: Request, path: list[int], *, one_more: bool) -> list[int]:
        """`path`: the places of the text's first pieces, which are in the row already. Gives those of all."""
        ids = request.text.ids.tolist()
        for piece in ids[len(path) : _to_run(request, one_more)]:
            self.parents.append(path[-1] if path else -1)
            path.append(len(self.ids))
            self.ids.append(piece)
        asked = np.flatnonzero(request.scored).tolist()
        self.queries += [(path[at - 1], ids[at], request.slot + at) for at in asked]
        if one_more:
            self.queries.append((path[asked[-1]], ids[asked[-1]], request.slot + asked[-1] + 1))
        self.off, self.label = request.off, request.text.label
        return path


def _to_run(request: Request, one_more: bool) -> int:
    return len(request.scored) - 1 - int(request.scored[::-1].argmax()) + one_more


def plan(model: Model, requests: Sequence[Request], budget: int, width: int, *, one_more: bool) -> Iterator[Queries]:
    """A text that fits in no row of that `width`, or has heads of its own switched off, gets a plain row.

    `one_more`: also ask what follows each text.
    """
    trees, plain, path, before = [_PackedRow()], list[_PackedRow](), list[int](), list[int]()
    for request in sorted(requests, key=lambda request: request.text.ids.astype(">u4").tobytes()):
        ids = request.text.ids[: _to_run(request, one_more)].tolist()
        if len(ids) > width or request.off is not None:
            plain.append(_PackedRow())
            plain[-1].add(request, [], one_more=one_more)
            continue
        alike = next((at for at, (a, b) in enumerate(zip(ids, before, strict=False)) if a != b), len(ids))
        path = path[:alike]
        if len(trees[-1].ids) + len(ids) - len(path) > width:
            trees.append(_PackedRow())
            path = []
        path, before = trees[-1].add(request, path, one_more=one_more), ids
    for rows, are_trees in (plain, False), (trees, True):
        for batch in _of_like_length(rows, budget, pads=model.abilities.pads):
            yield _queries(batch, model.pad_id, are_trees=are_trees)


def plan_apart(model: Model, requests: Sequence[Request], budget: int, *, one_more: bool) -> Iterator[Queries]:
    """A plain row for each input and label, as an edit needs them. It sees all of a text that is scored whole."""
    rows: dict[tuple[object, ...], _PackedRow] = {}
    for request in requests:
        ids = request.text.ids[: None if request.is_whole else _to_run(request, one_more)].tolist()
        off = None if request.off is None else request.off.tobytes()
        row = rows.setdefault((request.text.label, off, *ids), _PackedRow())
        row.ids = ids
        row.add(request, list(range(len(ids))), one_more=one_more)
    for batch in _of_like_length(rows.values(), budget, pads=model.abilities.pads):
        yield _queries(batch, model.pad_id, are_trees=False)


def _of_like_length(rows: Iterable[_PackedRow], budget: int, *, pads: bool) -> Iterator[list[_PackedRow]]:
    batch: list[_PackedRow] = []
    for row in sorted((row for row in rows if row.ids), key=lambda row: -len(row.ids)):
        if batch and ((len(batch) + 1) * len(batch[0].ids) > budget or not (pads or len(row.ids) == len(batch[0].ids))):
            yield batch
            batch = []
        batch.append(row)
    yield from [batch] if batch else []


def _queries(rows: Sequence[_PackedRow], pad_id: int, *, are_trees: bool) -> Queries:
    lengths = np.array([len(row.ids) for row in rows])
    ids = np.full((len(rows), lengths.max()), pad_id)
    sees = np.tile(np.eye(ids.shape[1], dtype=bool), (len(rows), 1, 1)) if are_trees else None
    for number, row in enumerate(rows):
        ids[number, : len(row.ids)] = row.ids
        for place, parent in enumerate(row.parents if sees is not None else ()):
            if parent >= 0:
                sees[number, place, :place] = sees[number, parent, :place]  # type: ignore[index]
    place, target, slots = np.concatenate([row.queries for row in rows]).T
    of_row = np.repeat(np.arange(len(rows)), [len(row.queries) for row in rows])
    off = None if rows[0].off is None else np.stack([row.off for row in rows])  # type: ignore[misc]
    labels = None if are_trees else [row.label for row in rows]
    return Queries(ids, of_row, place, target, slots, lengths, sees, off, labels)


@checking()
def checked_width(model: Model) -> int:
    """The width of a row, or 0 for a model that reads a tree otherwise than each of its texts alone.

    Such are models with recurrent or convolutional layers, and those that take positions from the row itself.
    """
    if not _takes_any_mask(model.network) or any(isinstance(part, nn.Conv1d) for part in model.network.modules()):
        return 0
    # A mask that is handed in replaces the model's own, so no text may be longer than its window.
    windows = [size for name in _WINDOWS if isinstance(size := getattr(model.network.config, name, None), int)]
    width = min(ROW, model.max_pieces or ROW, *(size for size in windows if size > 0))
    if width < _NARROWEST or model.abilities.layers < model.depth:
        return 0
    ids, row = np.resize(model.check_sentence().cpu().numpy()[0], width - 3), _PackedRow()
    texts = ids, np.concatenate([ids[:2], ids[5:1:-1], ids[:1]])
    requests = [Request(Pieces(text, np.zeros_like(text)), np.arange(len(text)) > 0, 0, None) for text in texts]
    trunk = row.add(requests[0], [], one_more=False)
    paths = list(trunk), row.add(requests[1], trunk[:2], one_more=False)
    # Half precision rounds by more than a leak from one text into the next would show.
    with evaluating(model.network), InFloat32() if is_half(model.network) else nullcontext():
        try:
            packed = model.network(**inputs_of(_queries([row], model.pad_id, are_trees=True), model))[0][0]
        except (TypeError, ValueError, LookupError, RuntimeError, AssertionError) as error:
            if is_out_of_memory(error):
                raise
            return 0
        for text, path in zip(texts, paths, strict=True):
            none = text[:0]
            alone = model.network(**inputs_of(Queries(text[None, :-1], none, none, none, none), model))[0][0]
            # The last few apart, since the first piece's state can be far larger than all the others.
            if not is_close(packed[path[-3:]], alone[-3:], _TOLERANCE):
                return 0
    return width


def _takes_any_mask(network: PreTrainedModel) -> bool:
    """Flash attention reads a mask as a list of padding. It cannot even be tried: on CUDA the error is fatal."""
    return getattr(network.config, "_attn_implementation", None) in ("eager", "sdpa")
