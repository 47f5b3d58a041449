"""Measure a model at some steps of transformers' Trainer, and leave its training as it would have gone."""

from collections.abc import Callable, Mapping
from typing import Any

from transformers import TrainerCallback

from headwise.errors import HeadwiseError


class MeasuringCallback(TrainerCallback):
    """Before the first step, every so many steps, and after the last. Only the main process measures."""

    def __init__(self, trainer: Any, measure: Callable[[], Mapping[str, float]], every: int) -> None:
        if getattr(trainer, "is_fsdp_enabled", False) or getattr(trainer, "is_deepspeed_enabled", False):
            raise HeadwiseError("With FSDP or DeepSpeed no process has the whole model. Sweep its checkpoints instead.")
        self._trainer, self._measure, self._every, self._last = trainer, measure, every, -1

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._last = -1
        if not state.global_step:
            self._log(state, control)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.global_step % self._every == 0 or state.global_step >= state.max_steps or control.should_training_stop:
            self._log(state, control)

    def on_epoch_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if control.should_training_stop:  # by early stopping. When training has ended, the loggers are closed.
            self._log(state, control)

    def _log(self, state: Any, control: Any) -> None:
        if state.is_world_process_zero and state.global_step != self._last:
            self._last, loss_is_due = state.global_step, control.should_log
            self._trainer.log({f"eval_{name}": value for name, value in self._measure().items()})
            control.should_log = loss_is_due
