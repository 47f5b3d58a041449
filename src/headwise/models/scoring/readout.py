"""One pass of a language model, which gives the log-probabilities that a batch asks for and no others."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.activations import NewGELUActivation

from headwise.errors import HeadwiseError, NotApplicable
from headwise.models.hooks.capture import evaluating
from headwise.models.hooks.hook_points import find_sites, replaying
from headwise.models.hooks.self_check import checking, is_close, tolerance_of
from headwise.models.hooks.where import labelled
from headwise.models.model import Model
from headwise.models.passes.batches import pieces_per_batch
from headwise.models.passes.masking import masked
from headwise.models.runtime.active_masks import edited_states
from headwise.models.runtime.kernels import HALF, FastLinear, linear
from headwise.models.runtime.lanes import hooked, shared
from headwise.models.runtime.networks import is_spread
from headwise.models.scoring.queries import Queries

if TYPE_CHECKING:
    from headwise.models.loading.task_heads import TaskModel

_LOGITS_AT_ONCE = {"cpu": 2**21}
"""On a CPU, few enough to stay in its cache between the product and the sum."""
_MOST_LOGITS = 2**25


def inputs_of(queries: Queries, model: Model) -> dict[str, Tensor]:
    ids = torch.from_numpy(queries.ids.astype(np.int64)).to(model.device)
    if queries.sees is None:
        ids = labelled(ids, queries.labels or (), (queries.row, queries.place))
        lengths = np.full(len(ids), ids.shape[1]) if queries.lengths is None else queries.lengths
        real = np.arange(ids.shape[1]) < lengths[:, None]
        return {"input_ids": ids, "attention_mask": torch.from_numpy(real.astype(np.int64)).to(model.device)}
    sees, dtype = torch.from_numpy(queries.sees), model.network.dtype
    mask = torch.zeros(sees.shape, dtype=dtype).masked_fill_(~sees, torch.finfo(dtype).min)
    positions = sees.sum(-1) - 1
    return {
        "input_ids": ids,
        "attention_mask": mask[:, None].to(model.device),
        "position_ids": positions.to(model.device),
    }


@dataclass(frozen=True)
class Readout:
    task_model: "TaskModel"
    spaced: np.ndarray | None = None
    """For each piece of the vocabulary, whether it begins with a space."""
    in_chunks: bool = False
    """The logits are the last product as it stands, so they can be made for a part of the vocabulary at a time."""
    masked_only: bool = False
    """After the last attention each piece goes its own way, so only the masked one needs to."""

    @classmethod
    @checking()
    def checked(cls, task_model: "TaskModel", spaced: np.ndarray | None) -> "Readout":
        """With each shortcut that leaves the scores of a short sentence as they are."""
        model, readout = task_model.model, cls(task_model, spaced)
        ids = model.check_sentence().cpu().numpy().repeat(2, axis=0)
        targets = np.linspace(0, min(model.vocabulary_size, len(model.tokenizer)) - 1, 16).astype(int)
        row = np.arange(len(targets)) % 2
        queries = Queries(ids, row, (ids.shape[1] - 1) // (row + 1), targets, targets)
        expected = torch.from_numpy(readout(queries)[0])
        # Offloaded weights are put away only by a pass that runs to its end.
        possible = {"in_chunks": not is_spread(task_model.network), "masked_only": not model.abilities.causal}
        for shortcut in filter(possible.get, possible):
            with suppress(HeadwiseError, RuntimeError, LookupError):
                trial = replace(readout, **{shortcut: True})  # type: ignore[arg-type]
                if is_close(torch.from_numpy(trial(queries)[0]), expected, tolerance_of(model.network) / 100):
                    readout = trial
        return readout

    @property
    def budget(self) -> int:
        """The pieces in a batch."""
        usual, model = pieces_per_batch(self.task_model.model), self.task_model.model
        return usual if self.in_chunks else min(usual, _MOST_LOGITS // model.vocabulary_size)

    def __call__(self, queries: Queries) -> np.ndarray:
        """(2, query): the log-probability of its target, and of any piece that is `spaced`."""
        network, model = self.task_model.network, self.task_model.model
        places, inverse = np.unique(np.stack([queries.row, queries.place]), axis=1, return_inverse=True)
        row, place, of_query, target = (
            torch.from_numpy(values.astype(np.int64)).to(model.device)
            for values in (*places, inverse.ravel(), queries.target)
        )
        products, chosen = _Products(queries.ids.shape, row, place), list[bool]()

        def only_asked(_: nn.Module, args: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
            chosen.append(True)
            products.stop_at_next = self.in_chunks
            return args[0][row.to(args[0].device), place.to(args[0].device)][None], *args[1:]

        with evaluating(network), ExitStack() as stack:
            stack.enter_context(shared((id(network), "fused"), partial(_fused_activations, network)))
            stack.enter_context(hooked(network.get_output_embeddings() or nn.Identity(), only_asked))
            if queries.off is not None:
                stack.enter_context(masked(model.network, torch.from_numpy(queries.off)))
            if self.masked_only and model.depth not in edited_states(model.network):  # an edit sees every piece
                stack.enter_context(products.narrowing_in_last_layer(model))
            try:
                with products:
                    logits = network(**inputs_of(queries, model), return_dict=True).logits
                # Some heads multiply by the embeddings without calling their module.
                chunks = iter([logits[0] if chosen else logits[row.to(logits.device), place.to(logits.device)]])
            except _AtVocabulary as reached:
                chunks = _chunks_of_logits(*reached.args)
            return self._log_probs(chunks, of_query, target).cpu().double().numpy()

    def by_layer(self, queries: Queries, layers: Sequence[int]) -> np.ndarray:
        """(layer, 2, query): the logit lens. Each of these layers gives its output as that of the last one."""
        network, outputs = self.task_model.model.network, list[Any]()
        if edited_states(network):
            raise NotApplicable("The logit lens passes over layers, so it cannot be used inside edit_states.")
        with replaying(network, outputs, 0):
            last = self(queries)

        def from_layer(layer: int) -> np.ndarray:
            with replaying(network, [outputs[layer - 1]] * len(outputs), len(outputs)):
                return self(queries)

        return np.stack([from_layer(layer) if layer < len(outputs) else last for layer in layers])

    def _log_probs(self, chunks: Iterator[Tensor], of_query: Tensor, target: Tensor) -> Tensor:
        """`chunks`: the logits, (place, part of the vocabulary)."""
        start, totals, of_spaced = 0, [], []
        for chunk in chunks:
            logits, size = chunk.float(), chunk.shape[1]
            if not start:
                of_query, target = of_query.to(logits.device), target.to(logits.device)
                found = logits.new_zeros(len(target))
            found = found.where(target < start, logits[of_query, (target - start).clamp(0, size - 1)])
            if self.spaced is not None:
                spaced = np.pad(self.spaced[start : start + size], (0, size))[:size]
                of_spaced.append(logits.where(torch.from_numpy(spaced).to(logits.device), -torch.inf).logsumexp(-1))
            top = logits.amax(-1, keepdim=True).clamp_min(torch.finfo(torch.float32).min)
            totals.append(logits.sub_(top).exp_().sum(-1).log_() + top[:, 0])
            start += size
        total = torch.stack(totals).logsumexp(0)[of_query]
        return torch.stack([found, torch.stack(of_spaced).logsumexp(0)[of_query] if of_spaced else total]) - total


class _AtVocabulary(Exception):
    """Ends a pass at its last product, with the states, the weight and the bias."""


class _Products(FastLinear):
    def __init__(self, shape: tuple[int, ...], row: Tensor, place: Tensor) -> None:
        super().__init__()
        self._shape, self._row, self._place = shape, row, place
        self.stop_at_next = self._narrow = False

    def project(self, inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        if self.stop_at_next:
            raise _AtVocabulary(inputs[0], weight, bias)
        if not (self._narrow and inputs.shape[:-1] == self._shape):
            return linear(inputs, weight, bias)
        output = linear(inputs[self._row.to(inputs.device), self._place.to(inputs.device)], weight, bias)
        return output[:, None].repeat(1, self._shape[1], 1)

    def narrowing_in_last_layer(self, model: Model) -> Any:
        """Every piece of a row then gets the products of its one masked piece."""
        projections, calls = find_sites(model.network).projections, list[None]()

        def count(*_: Any) -> None:
            calls.append(None)
            self._narrow = len(calls) == projections.count(projections[-1])

        return hooked(model.network.get_submodule(projections[-1]), count)


def _chunks_of_logits(states: Tensor, weight: Tensor, bias: Tensor | None) -> Iterator[Tensor]:
    step = max(256, _LOGITS_AT_ONCE.get(states.device.type, _MOST_LOGITS) // len(states))
    for start in range(0, len(weight), step):
        part = slice(start, start + step)
        yield linear(
            states.float() if states.dtype in HALF else states, weight[part], None if bias is None else bias[part]
        )


@contextmanager
def _fused_activations(network: nn.Module) -> Iterator[None]:
    """GPT-2 spells its GELU out in eight steps, which torch can take as one."""
    spelled = [part for part in network.modules() if type(part) is NewGELUActivation and "forward" not in vars(part)]
    try:
        for part in spelled:
            part.forward = partial(functional.gelu, approximate="tanh")
        yield
    finally:
        for part in spelled:
            vars(part).pop("forward", None)
