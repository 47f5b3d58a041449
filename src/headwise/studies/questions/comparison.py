"""Results of `questions` side by side."""

from collections.abc import Mapping
from typing import Any

from headwise.answering.comparison import AnswersComparison


class Comparison(AnswersComparison):
    incidental = ("relations",)
    sample = ("cases", "the same --heads and --seed, or one --sheet")

    def settings(self, run: Mapping[str, Any]) -> dict[str, Any]:
        # Without --heads, each model's own are taken.
        return super().settings(run) | {"heads_of": run["settings"].get("heads_of") not in (None, run["model"]["name"])}
