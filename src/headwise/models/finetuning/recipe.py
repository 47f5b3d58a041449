"""How a model is fine-tuned. Importing this module is cheap."""

from dataclasses import dataclass

from headwise.errors import HeadwiseError


@dataclass(frozen=True)
class FinetuningRecipe:
    optimizer: str
    learning_rate: float
    epochs: int
    batch_size: int
    max_length: int
    mixed_precision: bool

    def __post_init__(self) -> None:
        if not 0 < self.learning_rate < 1:
            raise HeadwiseError(f"learning_rate must be between 0 and 1, not {self.learning_rate}.")
