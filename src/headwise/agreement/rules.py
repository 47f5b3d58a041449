"""Where a language agrees, counted in its treebank."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from headwise.agreement.sites import CONSTRUCTIONS, Site, structural_doubt
from headwise.agreement.words import Values

LEAST_ARCS = 20
NEARLY_ALWAYS = 0.9
"""Below 1, since treebanks hold mistakes and some have features from a tagger."""
_LEAST_KAPPA = 0.5
"""Where nearly every word is singular, nearly every two share their number without agreeing."""


class Rule(NamedTuple):
    construction: str
    feature: str
    order: str


@dataclass
class Evidence:
    counts: Counter[tuple[Values, Values]] = field(default_factory=Counter)
    """Arcs by the controller's value and the target's."""

    @property
    def arcs(self) -> int:
        return self.counts.total()

    @property
    def agreeing(self) -> int:
        return sum(count for (controller, target), count in self.counts.items() if controller & target)

    @property
    def chance(self) -> float:
        """The share that would agree if the controllers and the targets were paired at random."""
        cells = self.counts.items()
        return (
            sum(m * n for (controller, _), m in cells for (_, target), n in cells if controller & target) / self.arcs**2
        )

    @property
    def holds(self) -> bool:
        if self.arcs < LEAST_ARCS:
            return False
        share, chance = self.agreeing / self.arcs, self.chance
        return share >= NEARLY_ALWAYS and share - chance > _LEAST_KAPPA * (1 - chance)

    def holds_for(self, value: Values) -> bool:
        """Turkish verbs agree with a singular subject, and need not with a plural one."""
        arcs = [
            (bool(value & target), count) for (controller, target), count in self.counts.items() if controller == value
        ]
        return sum(count for agrees, count in arcs if agrees) >= NEARLY_ALWAYS * sum(count for _, count in arcs)


def learn_rules(sites: Iterable[Site]) -> dict[Rule, Evidence]:
    """For every rule whose feature is marked on both words of some arc, whether or not it holds."""
    evidence: defaultdict[Rule, Evidence] = defaultdict(Evidence)
    for site in sites:
        for feature in () if structural_doubt(site) else CONSTRUCTIONS[site.construction]:
            values = site.controller.cell.values(feature), site.target.cell.values(feature)
            if all(values):
                evidence[Rule(site.construction, feature, site.order)].counts[values] += 1
    constructions = list(CONSTRUCTIONS)

    def place(rule: Rule) -> tuple[int, int, str]:
        return constructions.index(rule.construction), CONSTRUCTIONS[rule.construction].index(rule.feature), rule.order

    return {rule: evidence[rule] for rule in sorted(evidence, key=place)}
