"""A training run's tables, cut down to what its page has room for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from headwise.learning import tables as made
from headwise.results.record import Record
from headwise.runs.measurement import SPLIT, TOTAL, LearningTerms

MOST_TRACKS, MOST_STEPS, MOST_PARTS = 6, 40, 40
_PLURALS = {"phenomenon": "phenomena", "paradigm": "paradigms", "relation": "relations"}


@dataclass(frozen=True)
class Track:
    """One training run, as one study measures it."""

    number: int
    series: str
    """The run's name where the page has several, and otherwise empty."""
    study: str
    unit: str
    """`step`, or `epoch`."""
    scores: pd.DataFrame
    outcomes: pd.DataFrame
    steps: pd.DataFrame
    loss: pd.DataFrame

    @property
    def section(self) -> str:
        return f"learning-{self.number}"

    def figure(self, name: str) -> str:
        return name if self.number == 1 else f"{name}_{self.number}"

    @cached_property
    def module(self) -> Any:
        return made.study_module(self.study)

    @property
    def terms(self) -> LearningTerms:
        return self.module.TERMS

    @property
    def baselines(self) -> dict[str, str]:
        return {name: self.terms.baselines[name] for name in made.baselines_in(self.scores, self.terms)}

    @property
    def total(self) -> pd.DataFrame:
        return self.scores[self.scores["group"] == TOTAL]

    @property
    def split(self) -> pd.DataFrame:
        """Empty unless it sets several groups of items apart."""
        rows = self.scores[self.scores["group"] == SPLIT]
        return rows if rows["part"].nunique() > 1 else rows[:0]

    @property
    def overall(self) -> pd.Series:
        return self.outcomes.iloc[0]

    @property
    def parts(self) -> pd.DataFrame:
        """The outcomes of the phenomena or relations. Those that were learnt come first, the earliest on top."""
        parts = self.outcomes[self.outcomes["group"] != TOTAL]
        parts = parts.assign(when=parts["step"].where(parts["status"] == made.LEARNT))
        return parts.sort_values(["when", "accuracy"], ascending=[True, False], kind="stable")

    @property
    def learnt(self) -> pd.DataFrame:
        return self.parts[self.parts["status"] == made.LEARNT]

    @property
    def not_learnt(self) -> pd.DataFrame:
        """Those that were tested, and do not end clearly above their baselines. One checkpoint shows no learning."""
        failed = self.parts[self.parts["status"].isin([made.NEVER, made.EARLIER])]
        return failed if len(self.total) > 1 else failed[:0]

    def kind(self, count: int = 2) -> str:
        """What the parts are called."""
        group = self.outcomes["group"].iloc[-1]
        return group if count == 1 else _PLURALS.get(group, "parts")

    def at(self, step: float) -> str:
        return f"{self.unit} {step:,.0f}"

    def some_steps(self, most: int) -> list[int]:
        """Evenly many from the first to the last."""
        steps = self.total["step"].to_numpy()
        return steps[np.unique(np.linspace(0, len(steps) - 1, most).round().astype(int))].tolist()

    @property
    def ahead_from(self) -> int | None:
        """The step from which the total stays clearly above all baselines."""
        is_ahead = self.total["verdict"] == "above"
        return made.holds_from(self.total["step"], is_ahead) if is_ahead.iloc[-1] else None

    @property
    def ends_of_the_loss(self) -> pd.DataFrame:
        """The first and the last training loss that were logged, up to the last checkpoint."""
        known = self.loss[self.loss["step"] <= self.total["step"].max()].dropna(subset="loss")
        return known.iloc[[0, -1]] if len(known) > 1 else known

    @property
    def by_step(self) -> pd.DataFrame:
        """The rows of the page's table: the total with the loss."""
        shown = [*self.some_steps(MOST_STEPS), self.ahead_from]
        return self.total[self.total["step"].isin(shown)].merge(self.steps[["step", "loss"]], how="left")


def spoken(part: str) -> str:
    return part.replace("_", " ")


def tracks_of(record: Record, unit: str = "step") -> list[Track]:
    """Empty for a comparison of runs that are no checkpoints of a training."""
    tables = record.tables
    if "scores_by_step" not in tables:
        return []
    has_several, tracks = tables["scores_by_step"]["series"].nunique() > 1, []
    groups = list(tables["scores_by_step"].groupby(made.TRACK, sort=False))[:MOST_TRACKS]
    for number, ((series, study), scores) in enumerate(groups, 1):
        outcomes, steps, loss = (tables[name][tables[name]["series"] == series] for name in ("learnt", "steps", "loss"))
        outcomes = outcomes[outcomes["study"] == study]
        tracks.append(Track(number, series if has_several else "", study, unit, scores, outcomes, steps, loss))
    return tracks
