"""What a study gives to an atlas: how to run it on a treebank, and the little that is kept of its result."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from headwise.results.record import EVIDENCE_FILE, Record
from headwise.stats.margins import against_all
from headwise.stats.verdicts import Verdict

FILE = EVIDENCE_FILE
"""In the result's folder, so that a site of thousands of results is built without loading them."""
VERSION = 2
DONE, WITHDRAWN = "done", "withdrawn"
"""The status of a score that holds, and of one that is known to be wrong."""
HARDLY = "Hardly"
"""The answer where a score is clearly above every control, but by less than the margin."""
UNCHECKED_PAIRS = "The minimal pairs were made from the treebank by rule, and nobody has checked them."
MARGIN = 5
"""Points. With enough sentences any lead is clear, even a slight one from positions and word lengths."""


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
class AtlasMeasure:
    """A percentage, of which more is better."""

    name: str
    label: str
    """Short, for a column of the index. Empty if it has none."""
    baseline: str
    """Its name, as it stands in a sentence. Empty if the value is stated alone."""
    statement: str
    """A sentence without its full stop, which says what the value `{}` is.

    Empty for the value of the measure before it, against another baseline.
    """
    _: KW_ONLY
    section: str
    """Of the study's report. It shows the value and the baseline, with the atlas's digits."""
    bar: str = ""
    """The value's name in a chart or a table, in at most 26 letters. Only a measure with a statement has one."""
    baseline_bar: str = ""
    """The same for the baseline."""
    only_limits: bool = False
    """A Yes need not beat this baseline, but says so if it does not."""
    margin: float = MARGIN
    """The least gain over the baseline that counts."""


@dataclass(frozen=True)
class Score:
    measure: str
    value: float
    low: float
    high: float
    baseline: float = np.nan
    gain_low: float = np.nan
    """Of the value less the baseline, on the same resamples."""
    gain_high: float = np.nan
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
    version: int = VERSION

    def as_text(self) -> str:
        return json.dumps(asdict(self), default=lambda value: np.asarray(value).tolist(), separators=(",", ":"))

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        return cls(**{**fields, "scores": [Score(**score) for score in fields["scores"]]})


Judged = Mapping[str, Any]
"""By measure, the rows of the table `atlas` that have a score. A row's `by_margin` is its verdict with the margin."""


class AtlasAnswer(NamedTuple):
    verdict: Verdict
    """`above` is a Yes."""
    text: str
    """In a few words. A limited Yes is “Yes, but …”, with words that can follow the question's claim."""


@dataclass(frozen=True)
class AtlasQuestion:
    """A study's `evidence` module has one, as `QUESTION`."""

    text: str
    _: KW_ONLY
    claim: str
    """What models do if the answer is yes. It begins with a verb that takes an -s for one model."""
    topic: str
    """The same as a noun."""
    measures: tuple[AtlasMeasure, ...]
    """The first is the main one, and the others are its controls and its context."""
    answer: Callable[[Judged], AtlasAnswer]
    axis: str
    """What the scores are percentages of, for a chart."""
    curve: str
    """What the curve over depth shows, for a caption."""
    layer: str
    """A sentence without its full stop, which says what is special about layer `{}`."""
    how: str
    """The method, for a reader who does not know the study."""
    method: str
    """The same for a paper, as a template for `paper.latex.filled`. It is given the `runs`, one for each model, the
    `settings` of the first, and whether there are `decoders` and `encoders` among the models."""
    examples: str
    """The section of the report that shows sentences."""
    view: str = ""
    """The choices under which the report shows the atlas's numbers, as they stand in its address."""
    caveat: str = ""
    """What a reader must know of every score. It is said once for the whole atlas."""
    routine_notes: str = ""
    """A pattern for the study's notes that only repeat the method or the caveat. The terminal leaves them out."""
    corpus_key: str
    options: Callable[[Setting], dict[str, Any]]
    work: Callable[[Setting], float]
    """About how many operations of matrix arithmetic take as long as the run."""
    evidence: Callable[[Record], Evidence]
    shared: str = ""
    """For a study that gives `by_head`: what one head does across languages, for `{clear}` of `{tested}`."""
    compares_heads: bool = False
    """Whether each two languages' `by_head` are compared."""


def against_controls(scores: Judged, *measures: str) -> AtlasAnswer:
    """Yes only if each of these measures beats its baseline, by its margin."""
    verdict = against_all(scores[name].by_margin if name in scores else Verdict.NONE for name in measures)
    if verdict != Verdict.ABOVE and all(name in scores and scores[name].verdict == Verdict.ABOVE for name in measures):
        return AtlasAnswer(verdict, HARDLY)
    words = {Verdict.ABOVE: "Yes", Verdict.BELOW: "No", Verdict.UNCLEAR: "Not clearly", Verdict.NONE: "Cannot tell"}
    return AtlasAnswer(verdict, words[verdict])


def peak(curve: Sequence[Sequence[float]], baseline: float) -> int | None:
    """The layer with the highest value, unless another is as high or it is not above the baseline."""
    highest = max(value for _, value, *_ in curve)
    layers = [int(layer) for layer, value, *_ in curve if np.isclose(value, highest)]
    return layers[0] if len(layers) == 1 and highest > baseline else None
