"""Patched runs with every shortcut that the model is given, beside the plain implementation."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from headwise.models.loading.model_source import source_of
from headwise.models.patching.blocks import Blocks
from headwise.models.patching.patcher import Patcher
from headwise.models.patching.rows import RowMaker
from headwise.models.scoring.language_model import language_model
from headwise.models.scoring.readout import Readout
from headwise.models.tokenization.reading import Reading
from tests.studies.patch.plain import Plain

CONTEXTS = [("so so It is a to", "so so It in a to"), ("It is a", "It in a")]


def patcher_of(model, contexts=CONTEXTS):
    task_model = language_model(source_of(model, None, None).read_as(Reading("auto")))
    make_rows = RowMaker(task_model.model)
    rows = [row for both in contexts for row in make_rows(*((f"{text} ", ".") for text in both), ["is", "in"])]
    return Patcher(Readout.checked(task_model), Blocks.of(task_model.model), rows)


def one_head(model, layer, head):
    chosen = np.zeros((1, model.abilities.layers, model.abilities.heads), dtype=bool)
    chosen[0, layer - 1, head - 1] = True
    return chosen


def check_against_plain(model, network, projections=None, tolerance=2e-4):
    """`network` has the weights of `model`. One head of each layer is patched, all in one pass if that is allowed."""
    contexts = CONTEXTS if model.abilities.pads else CONTEXTS[:1]
    patcher, heads = (
        patcher_of(model, contexts),
        [(layer + 1, layer % 4 + 1) for layer in range(model.abilities.layers)],
    )
    patches = [patcher.heads(one_head(model, *head)) for head in heads]
    found = torch.stack(patcher.run(patches, len(heads) if patcher.can_run_together() else 1), dim=1)
    for of_row, (context, other_context) in zip(found.tolist(), contexts, strict=True):
        row = SimpleNamespace(context=context, other_context=other_context, answer="is", other_answer="in")
        plain = Plain(network, model.tokenizer, row, projections)
        assert of_row == pytest.approx([plain.heads([head]) for head in heads], abs=tolerance)
    assert (found - patcher.other_logit_difference[:, None]).abs().max() > 10 * tolerance
