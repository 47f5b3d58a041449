"""What a study gives to an atlas: how to run it on a treebank, and the little that is kept of its result."""

import json
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field
from typing import Any, Self

import numpy as np

from headwise.results.record import Record
from headwise.stats.verdicts import Verdict

FILE = "evidence.json"
"""In the result's folder, so that a site of thousands of results is built without loading them."""


@dataclass(frozen=True)
class Setting:
    """All that is known of a model and a treebank before the weights load."""

    depth: int
    causal: bool
    sample: int
    """The sentences that the user asks for."""
    sentences: int
    """Those that the sample has."""
    words: float
    """In a sentence, on average, as are `pieces`."""
    pieces: float
    width: int
    piece_work: float
    """Arithmetic operations to take one piece through the layers."""
    output_work: float
    """And to score the whole vocabulary at one place."""

    @property
    def layer_step(self) -> int:
        """Six layers show the curve over depth, whatever the model."""
        return -(-self.depth // 6)

    @property
    def sentence_work(self) -> float:
        return self.pieces * self.piece_work


@dataclass(frozen=True)
class Measure:
    """A percentage, of which more is better."""

    name: str
    label: str
    """Short, for a column."""
    baseline: str
    """Its name, as it stands in a sentence."""
    statement: str
    """Says what `{}`, the value with its interval, is. The comparison with the baseline follows it.

    Empty for the value of the measure before it, against another baseline.
    """
    _: KW_ONLY
    section: str
    """Of the study's report."""


@dataclass(frozen=True)
class Score:
    measure: str
    value: float
    low: float
    high: float
    baseline: float
    gain_low: float
    """Of the value less the baseline, on the same resamples."""
    gain_high: float
    _: KW_ONLY
    sentences: int


@dataclass(frozen=True)
class Evidence:
    """A measure without a score has a `gap`, which says why."""

    scores: Sequence[Score] = ()
    gap: str = ""
    curve: Sequence[Sequence[float]] = ()
    """Rows of layer, value, low and high."""
    curve_baseline: float = 0
    layer: int | None = None
    """The one that stands out in the curve."""
    heads: Sequence[str] = ()
    by_head: dict[str, Sequence[float]] = field(default_factory=dict)
    """For each kind of work, such as a relation: how much better than the baseline each of the `heads` does it."""

    def as_text(self) -> str:
        return json.dumps(asdict(self), default=lambda value: np.asarray(value).tolist(), separators=(",", ":"))

    @classmethod
    def from_text(cls, text: str) -> Self:
        fields = json.loads(text)
        return cls(**fields | {"scores": [Score(**score) for score in fields["scores"]]})


@dataclass(frozen=True)
class Question:
    """A study's `evidence` module has one, as `QUESTION`."""

    text: str
    _: KW_ONLY
    claim: str
    """What a model does if the answer is yes."""
    topic: str
    """The same as a noun."""
    measures: tuple[Measure, ...]
    """The first one answers the question."""
    answers: dict[Verdict, str]
    """In a word or two, by the first measure's verdict against its baseline."""
    curve: str
    """What the curve over depth shows, for its axis."""
    layer: str
    """Says what is special about layer `{}`."""
    layer_section: str
    """Of the study's report."""
    how: str
    """The method, for a reader who does not know the study."""
    examples: str
    """The section of the report that shows sentences."""
    corpus_key: str
    options: Callable[[Setting], dict[str, Any]]
    work: Callable[[Setting], float]
    """About how many operations of matrix arithmetic take as long as the run."""
    evidence: Callable[[Record], Evidence]
    shared: str = ""
    """For a study that gives `by_head`: what a head does clearly, for `{clear}` of the `{tested}` kinds of work."""


YES_OR_NO = {Verdict.ABOVE: "Yes", Verdict.BELOW: "No", Verdict.UNCLEAR: "Not clearly", Verdict.NONE: "Cannot tell"}
