"""The jobs that a sweep still has to do, and what follows from each one's outcome."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from headwise.errors import HeadwiseError
from headwise.studies import study_named
from headwise.sweeps.check import Checked, inputs_digest
from headwise.sweeps.worker import Failure, Finished, Job, failure

SHARDED_FROM = 15_000
"""Words."""


class Jobs:
    def __init__(self, cells: Sequence[Checked], ended: Callable[[Checked, Finished | Failure], None]) -> None:
        self.cells, self._ended = cells, ended
        self._waiting, self._ready = deque(cells), deque[Job]()
        self._shards: dict[str, tuple[dict[str, Any], list[Any], int]] = {}
        """For each cell that is in shards: its arguments, the counts so far, and the number of its shards."""

    @property
    def any_large(self) -> bool:
        return any(map(_is_large, self.cells))

    def take(self, *, shard: bool) -> Job | None:
        """None if every job so far is taken. A corpus is read only now, so that few are in memory at once."""
        if self._ready:
            return self._ready.popleft()
        while self._waiting:
            checked = self._waiting.popleft()
            cell = checked.cell
            try:
                arguments = cell.arguments()
                if inputs_digest(cell, arguments) != checked.inputs:
                    raise HeadwiseError(
                        f"{cell.inputs.name} has changed since the plan was checked. Run the sweep again."
                    )
                return Job("split" if shard and _is_large(checked) else "run", checked, arguments)
            except HeadwiseError as error:
                self._ended(checked, failure(error))
        return None

    def follow(self, job: Job, outcome: Any) -> None:
        folder = job.checked.cell.folder
        if job.step == "count" and folder not in self._shards:  # another of its shards has failed
            return
        if isinstance(outcome, Finished | Failure):
            self._shards.pop(folder, None)
            self._ready = deque(other for other in self._ready if other.checked is not job.checked)
            self._ended(job.checked, outcome)
        elif job.step == "split":
            self._shards[folder] = job.arguments, [], len(outcome)
            self._ready.extend(Job("count", job.checked, {"shard": shard}) for shard in outcome)
        else:
            arguments, counts, n_shards = self._shards[folder]
            counts.append(outcome)
            if len(counts) == n_shards:
                del self._shards[folder]
                self._ready.appendleft(Job("run", job.checked, arguments, counts))


def _is_large(checked: Checked) -> bool:
    return study_named(checked.cell.study).sharded and checked.words >= SHARDED_FROM
