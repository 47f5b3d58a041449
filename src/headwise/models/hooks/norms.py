"""The signal `norm`: how much a head adds to one piece's state from each other piece."""

from torch import Tensor


def weighted_vector_norms(alpha: Tensor, f_norms: Tensor) -> Tensor:
    """‖α f(x)‖, where f(x) = (x W_V + b_V) W_O is what a head passes on from the key x (Kobayashi et al. 2020).

    The attention α, (batch, head, query, key), is never negative, so this is α ‖f(x)‖. `value_norms` gives ‖f(x)‖.
    """
    return alpha * f_norms[..., None, :]


def gram_matrices(projection: Tensor, heads: int) -> Tensor:
    """G = W W^T for each head's slice W of W_O: (head, head size, head size)."""
    slices = projection.float().T.unflatten(0, (heads, -1))
    return slices @ slices.mT


def value_norms(values: Tensor, gram: Tensor) -> Tensor:
    """‖f(x)‖ = sqrt(v G v^T), without building f(x) = v W: (batch, head, key)."""
    by_head = values.float().transpose(0, 1).flatten(1, 2)  # so that each head's G is read once
    squares = ((by_head @ gram.to(values.device)) * by_head).sum(-1)
    return squares.clamp_min(0).sqrt().unflatten(1, (len(values), -1)).transpose(0, 1)
