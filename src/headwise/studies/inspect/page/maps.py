"""Every head's map in few enough bytes for a page. Of a long text, only each piece's strongest values are kept."""

from typing import Any

import numpy as np

from headwise.report.page import packed
from headwise.report.relations import select
from headwise.results.record import Record

LOG_STEPS = 2048
"""A share s is stored as −log₂(s) × this, in 16 bits: right to 0.02% of itself, down to 2⁻³²."""


def wording_data(record: Record, number: int, budget: int) -> dict[str, Any]:
    pieces = select(record.tables["pieces"], wording=number)
    attention, norms = record.arrays[f"attention_{number}"], record.arrays.get(f"value_norms_{number}")
    n = len(pieces)
    attention = attention.reshape(-1, n, n)
    data: dict[str, Any] = {"keys": None, "kept": n, "norms": None}
    if norms is not None:
        norms = norms.reshape(-1, n)
        sums = np.einsum("hqk,hk->hq", attention, norms)
        scale = np.maximum(norms.max(-1, keepdims=True), 1e-30)
        data["norms"], data["sums"] = packed(_logs(norms / scale)), packed(_logs(sums / scale))
        budget -= 4 * norms.size
    if 2 * attention.size > budget:
        data["kept"] = kept = max(1, budget // (4 * len(attention) * n))
        keys = np.zeros((len(attention), n, kept), np.uint16)
        for head, own in enumerate(attention):
            by_norm = 0 if norms is None else own * norms[head] / np.maximum(sums[head], 1e-30)[:, None]
            keys[head] = np.argpartition(-np.maximum(own, by_norm), kept - 1)[:, :kept]
        attention, data["keys"] = np.take_along_axis(attention, keys, -1), packed(keys)
    words = pieces.drop_duplicates("position")
    return data | {
        "attention": packed(_logs(attention)),
        "steps": LOG_STEPS,
        "pieces": pieces["spelling"].tolist(),
        "wordOf": (pieces["position"] - 1).tolist(),
        "words": words["word"].tolist(),
        "sentence": words["segment"].tolist(),
    }


def _logs(shares: np.ndarray) -> np.ndarray:
    """The largest number stands for 0."""
    return (-np.log2(np.maximum(shares, 2.0**-33)) * LOG_STEPS).round().clip(0, 2**16 - 1).astype(np.uint16)
