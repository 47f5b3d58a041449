"""How exactly a device multiplies float32. A user can lower that, as with `torch.set_float32_matmul_precision`."""

import torch

from headwise.models.runtime.turns import without_autocast

_SIZE = 256
"""Of the trial's matrices. Smaller products may stay in float32 whatever is allowed."""


def matmul_precision(device: torch.device) -> str:
    """`float32`, `TF32` or `bfloat16`, as a trial shows.

    torch has several settings and environment variables for it, and most do nothing on most processors.
    """
    # TF32 keeps 10 bits after the point, and bfloat16 keeps 7.
    numbers = [1 + 2**-9, 1 + 2**-13]
    with without_autocast():
        rows = torch.tensor(numbers, dtype=torch.float32, device="cpu").repeat(_SIZE, _SIZE // 2).to(device)
        identity = torch.eye(_SIZE, dtype=torch.float32, device="cpu").to(device)
        product = torch.mm(rows, identity)[0, :2].tolist()
    if product == numbers:
        return "float32"
    return "TF32" if product[0] == numbers[0] else "bfloat16"
