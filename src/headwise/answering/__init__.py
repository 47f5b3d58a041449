"""What the studies of question answering share: their declared parts, asking, the answers, and their scores."""

from typing import Annotated, Literal

from headwise.options import Option
from headwise.runs.declaration import Metric

F1, EXACT_MATCH = Metric("f1", "F1"), Metric("exact_match", "exact match", unit="%")

Language = Annotated[
    Literal["en", "es", "de", "vi", "ar", "hi", "zh", "other"] | None,
    Option("The language of the questions and answers.", unset="guessed"),
]
