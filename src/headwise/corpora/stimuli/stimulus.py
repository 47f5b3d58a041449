"""The record of one item in one condition, and the experiment that such records make up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from headwise.corpora.corpus import Corpus, Sentence
from headwise.errors import HeadwiseError, quote


@dataclass(frozen=True, slots=True)
class Region:
    name: str
    number: int
    """As a formula refers to it: from 1, or as the file numbers it."""
    text: str
    """Empty where the condition has no words here."""
    start: int
    """It is `stimulus.text[start:end]`, without the spaces around it."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The other cells of its row, in a table with a row for each region."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass(frozen=True, slots=True)
class Stimulus(Sentence):
    """One item in one condition. A model reads `text`. Its `words` are what stands between that text's spaces."""

    unit: ClassVar[str] = "sentence"
    suite: str
    """The experiment: a file, or a value of its column `suite`."""
    item: str
    """Unique in its suite only."""
    condition: str
    levels: Mapping[str, str]
    """Of each factor. A column of conditions is one factor."""
    text: str
    regions: tuple[Region, ...]
    """In the order of the text. Those around a critical word leave the rest of the text out."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The other cells of its row."""
    predictions: tuple[str, ...] = ()
    """Its suite's, as formulas."""

    def region(self, name: str) -> Region:
        return next(region for region in self.regions if region.name == name)


Stimuli = Corpus[Stimulus]


@dataclass(frozen=True)
class Suite:
    """One experiment. Every item has every condition and every region, and all keep the order of the file."""

    name: str
    items: Mapping[str, Mapping[str, Stimulus]]
    """By item, then by condition."""

    @cached_property
    def stimuli(self) -> list[Stimulus]:
        return [versions[condition] for versions in self.items.values() for condition in self.conditions]

    @cached_property
    def conditions(self) -> dict[str, Mapping[str, str]]:
        """Each one's level of each factor."""
        first_item = next(iter(self.items.values()))
        return {condition: stimulus.levels for condition, stimulus in first_item.items()}

    @property
    def regions(self) -> list[str]:
        return [region.name for region in self.stimuli[0].regions]

    @property
    def predictions(self) -> tuple[str, ...]:
        return self.stimuli[0].predictions

    def region_named(self, typed: str) -> str:
        """The region that a user means by a name, in any case, or by a number."""
        numbers = {str(region.number): region.name for region in self.stimuli[0].regions}
        if name := _meant(typed, self.regions) or numbers.get(typed.strip()):
            return name
        raise HeadwiseError(f"{self.name} has no region {quote(typed)}. Its regions are {listed(self.regions)}.")

    def condition_named(self, typed: str) -> str:
        """The condition that a user means by a name, in any case."""
        if name := _meant(typed, list(self.conditions)):
            return name
        known = listed(list(self.conditions))
        raise HeadwiseError(f"{self.name} has no condition {quote(typed)}. Its conditions are {known}.")


def suites_of(stimuli: Stimuli) -> list[Suite]:
    suites: dict[str, dict[str, dict[str, Stimulus]]] = {}
    for stimulus in stimuli.sentences:
        suites.setdefault(stimulus.suite, {}).setdefault(stimulus.item, {})[stimulus.condition] = stimulus
    return [Suite(name, items) for name, items in suites.items()]


def listed(names: Sequence[str], most: int = 12) -> str:
    """The user's names, for a message."""
    shown = ", ".join(map(quote, names[:most]))
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def _meant(typed: str, names: Sequence[str]) -> str:
    if typed.strip() in names:
        return typed.strip()
    alike = [name for name in names if name.casefold() == typed.strip().casefold()]
    return alike[0] if len(alike) == 1 else ""
