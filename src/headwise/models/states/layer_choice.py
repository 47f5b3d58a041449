"""Which layers' states a study reads, where all of them would fill the disk."""

from collections.abc import Sequence
from dataclasses import dataclass

from headwise.errors import HeadwiseError, require_at_least


@dataclass(frozen=True)
class LayerChoice:
    """The `listed` layers, or else one in every `step`. The embeddings and the last layer are always among them."""

    listed: tuple[int, ...] = ()
    step: int = 1

    @classmethod
    def of(cls, listed: int | Sequence[int] | None, step: int | None) -> "LayerChoice":
        if listed is None:
            return cls(step=step or 1)
        if step is not None:
            raise HeadwiseError("Give --layers or --layer-step, not both.")
        numbers = [listed] if isinstance(listed, int) else listed
        for number in numbers:
            require_at_least("layers", number, 0)
        return cls(tuple(sorted({0, *map(int, numbers)})))

    def numbers(self, depth: int) -> list[int]:
        if self.listed and self.listed[-1] > depth:
            raise HeadwiseError(f"--layers names layer {self.listed[-1]}, but the model's layers are 0 to {depth}.")
        return sorted({*(self.listed or range(0, depth, self.step)), depth})

    def __str__(self) -> str:
        return f"layers {', '.join(map(str, self.listed))} and the last" if self.listed else f"one layer in {self.step}"


EVERY_LAYER = LayerChoice()
