"""The headline numbers of `judge` for a model in training, without the rest of the study."""

from typing import Any

from headwise.corpora.minimal_pairs.pair import MinimalPairs
from headwise.models.loading.model_source import ModelSource
from headwise.models.scoring.language_model import language_model
from headwise.studies.judge.frequency import frequency_baseline
from headwise.studies.judge.judging import Judge


class Tracked:
    """The text is tokenised, and the baseline is scored, once."""

    def __init__(self, source: ModelSource, pairs: MinimalPairs, scoring: str, **_: Any) -> None:
        self._judge = Judge(language_model(source), pairs, scoring, mean=False)
        self.corpus = self._judge.pairs
        goods = [pair.good for pair in pairs.sentences]
        self._baseline = frequency_baseline(self.corpus.sentences, goods, pairs.sentences).mean()

    def __call__(self) -> dict[str, float]:
        accuracy = self._judge.compare(self._judge.log_probs())["correct"].mean()
        return {"accuracy": float(100 * accuracy), "over_baseline": float(100 * (accuracy - self._baseline))}
