"""The headline numbers of `judge` for a model in training, without the rest of the study."""

from collections.abc import Callable, Sequence

from headwise.corpora.minimal_pairs.pair import MinimalPairs
from headwise.models.loading.model_source import ModelSource
from headwise.models.scoring.language_model import language_model
from headwise.runs.measurement import Measurement
from headwise.studies.judge.frequency import frequency_baseline
from headwise.studies.judge.items import describe
from headwise.studies.judge.judging import Judge
from headwise.studies.judge.learning import measurement


class Tracked:
    """The text is tokenised, and the baseline is scored, once."""

    def __init__(self, source: ModelSource, pairs: MinimalPairs, scoring: str, seed: int, texts: Sequence[str]) -> None:
        """`texts`: grammatical sentences, in which words are counted."""
        self._judge, self._seed = Judge(language_model(source), pairs, scoring, mean=False, in_training=True), seed
        self.corpus, self.tally = self._judge.pairs, self._judge.tally
        self.role, self.settings = "pairs", {"scoring": self._judge.scoring}
        baseline = frequency_baseline(self.corpus.sentences, texts, pairs.sentences)
        self._pairs = describe(self.corpus).assign(baseline=baseline)

    def __call__(self) -> tuple[dict[str, float], Callable[[], Measurement]]:
        """The metrics, and a function for the intervals, which take time and need no model."""
        judgements = self._pairs.join(self._judge.compare(self._judge.log_probs()))
        accuracy, baseline = 100 * judgements[["correct", "baseline"]].mean()
        metrics = {"accuracy": float(accuracy), "over_baseline": float(accuracy - baseline)}
        return metrics, lambda: measurement(judgements, self._seed)
