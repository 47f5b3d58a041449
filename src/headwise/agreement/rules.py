"""Where a language agrees, counted in its treebank."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from headwise.agreement.sites import CONSTRUCTIONS, Site, structural_doubt
from headwise.agreement.words import ParadigmCell, Values

LEAST_ARCS = 20
NEARLY_ALWAYS = 0.9
"""Below 1, since treebanks hold mistakes and some have features from a tagger."""
_LEAST_KAPPA = 0.5
"""Where nearly every word is singular, nearly every two share their number without agreeing."""
_LEAST_CLASHES = 5
"""A single value shows agreement only if chance would have given it so many arcs that do not agree."""


class Rule(NamedTuple):
    construction: str
    feature: str
    order: str


@dataclass(frozen=True)
class AgreementCounts:
    counts: Counter[tuple[Values, Values]]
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
        """Whether the words agree, at least after controllers of one value."""
        return any(self._verdicts.values())

    def holds_for(self, value: Values) -> bool:
        """Turkish verbs agree with a singular subject, and need not with a plural one."""
        return self._verdicts.get(value, self._holds_overall)

    def is_optional_for(self, value: Values) -> bool:
        """Whether enough arcs show that the words need not agree, in a rule that holds for other values."""
        arcs = sum(count for (controller, _), count in self.counts.items() if controller == value)
        return arcs >= LEAST_ARCS and self.holds and not self.holds_for(value)

    @cached_property
    def _holds_overall(self) -> bool:
        return _is_agreement(self.arcs, self.agreeing, self.chance)

    @cached_property
    def _verdicts(self) -> dict[Values, bool]:
        verdicts = {}
        for value in {controller for controller, _ in self.counts}:
            targets = {target: count for (controller, target), count in self.counts.items() if controller == value}
            arcs = sum(targets.values())
            agreeing = sum(count for target, count in targets.items() if value & target)
            if self._holds_overall:
                verdicts[value] = agreeing >= NEARLY_ALWAYS * arcs
            else:
                chance = sum(count for (_, target), count in self.counts.items() if value & target) / self.arcs
                verdicts[value] = _is_agreement(arcs, agreeing, chance) and arcs * (1 - chance) >= _LEAST_CLASHES
        return verdicts


def _is_agreement(arcs: int, agreeing: int, chance: float) -> bool:
    if arcs < LEAST_ARCS:
        return False
    share = agreeing / arcs
    return share >= NEARLY_ALWAYS and share - chance > _LEAST_KAPPA * (1 - chance)


def is_speakers_number(controller: ParadigmCell, feature: str) -> bool:
    """A verb that need not show the number of a noun, as in Turkish, still tells `I` from `we`."""
    return feature == "Number" and controller.values("Person") == {"1"} and controller.word_class == "PRON"


def learn_rules(sites: Iterable[Site]) -> dict[Rule, AgreementCounts]:
    """For every rule whose feature is marked on both words of some arc, whether or not it holds."""
    counts: defaultdict[Rule, Counter[tuple[Values, Values]]] = defaultdict(Counter)
    for site in sites:
        for feature in () if structural_doubt(site) else site.features:
            values = site.controller.cell.values(feature), site.target.cell.values(feature)
            if all(values):
                counts[Rule(site.construction, feature, site.order)][values] += 1
    constructions = list(CONSTRUCTIONS)

    def place(rule: Rule) -> tuple[int, int, str]:
        return constructions.index(rule.construction), CONSTRUCTIONS[rule.construction].index(rule.feature), rule.order

    return {rule: AgreementCounts(counts[rule]) for rule in sorted(counts, key=place)}
