"""An effect, with what it takes to put it into words."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from headwise.results.record import Record
from headwise.studies.stimuli.conditions import conditions_of
from headwise.studies.stimuli.effects import Effect, effects_of


@dataclass(frozen=True)
class WordedEffect:
    """An effect at one region, with its conditions and their means there."""

    effect: Effect
    conditions: dict[str, dict[str, str]]
    means: pd.Series

    @classmethod
    def of(cls, record: Record, row: dict[Any, Any]) -> Self:
        conditions, means = conditions_of(record, row["suite"]), record.tables["region_means"]
        effect = next(e for e in effects_of(conditions) if (e.name, e.contrast) == (row["effect"], row["contrast"]))
        means = means[(means["suite"] == row["suite"]) & (means["region"] == row["region"])]
        return cls(effect, conditions, means.set_index("condition")["surprisal"])

    def factors(self) -> list[str]:
        """First the one whose levels a sentence compares: that with fewer levels, or else the stronger."""
        if len(names := list(self.effect.levels)) != 2:
            return names

        def rank(factor: str) -> tuple[int, float]:
            other = next(name for name in names if name != factor)
            n_levels = len({levels[factor] for levels in self.conditions.values()})
            return n_levels, -abs(sum(self._at_levels_of(other)))

        return sorted(names, key=rank)

    def simple_effects(self) -> list[tuple[str, float]]:
        """Of two factors: each level of the second, with the effect of the first at that level."""
        _, other = self.factors()
        return list(zip(self.effect.levels[other], self._at_levels_of(other), strict=True))

    def _at_levels_of(self, other: str) -> list[float]:
        weighted = pd.Series(self.effect.weights) * self.means
        sums = weighted.groupby({name: levels[other] for name, levels in self.conditions.items()}).sum()
        earlier, later = self.effect.levels[other]
        return [-sums[earlier], sums[later]]
