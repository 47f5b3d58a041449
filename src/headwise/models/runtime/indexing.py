"""Gather rows and add them up, with the same rounding in every run.

On a CPU, `index_select` and `index_add` are deterministic and fast. On CUDA, `index_add` and the backward pass of
`index_select` add in whatever order the threads arrive, while indexing and `index_put` sort first.
"""

from torch import Tensor


def take_rows(values: Tensor, index: Tensor) -> Tensor:
    """`values[index]`"""
    return values.index_select(0, index) if values.is_cpu else values[index]


def add_rows(values: Tensor, index: Tensor, n_rows: int) -> Tensor:
    """(n_rows, …): for each row, the sum of the `values` that have it for their `index`."""
    sums = values.new_zeros(n_rows, *values.shape[1:])
    return sums.index_add(0, index, values) if values.is_cpu else sums.index_put((index,), values, accumulate=True)
