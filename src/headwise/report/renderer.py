"""Vega-Lite → SVG in child processes. The renderer, V8, aborts where Python would raise, and must not take a run along.

The processes serve every report of this Python process. Importing this module is cheap.
"""

import atexit
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from queue import SimpleQueue
from threading import Thread

from headwise.errors import HeadwiseError

_PROCESSES = 2
"""They draw about as fast as one Python thread makes charts."""
_WARM_UP = {
    "data": {"values": [{"x": 1, "y": "a"}]},
    "mark": "point",
    "encoding": {"x": {"field": "x", "type": "quantitative"}, "y": {"field": "y"}, "color": {"field": "y"}},
}


class RendererDied(HeadwiseError):
    """The message is the cause alone: the way out depends on what was being drawn."""


def start() -> None:
    """Let the processes warm up, which takes a second, beside whatever the caller does next."""
    _pool()


def submit(spec: str) -> Future[str]:
    """The SVG of a chart that is given as one line of JSON."""
    pool = _pool()
    return pool.threads.submit(pool.draw, spec)


def stop() -> None:
    """End the processes. The next chart starts new ones."""
    if _pool.cache_info().currsize:
        _pool().close()
        _pool.cache_clear()


class _Process:
    def __init__(self) -> None:
        library = find_spec("vl_convert")
        assert library and library.origin
        program = Path(__file__).with_name("renderer_process.py")
        self._messages = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the process
        self._child = subprocess.Popen(
            # Isolated, so that no module in the working folder is imported.
            [sys.executable, "-I", "-S", program, Path(library.origin).parents[1]],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._messages,
            start_new_session=True,  # Ctrl-C is the parent's to handle
        )

    def draw(self, spec: str) -> str:
        assert self._child.stdin and self._child.stdout
        with suppress(OSError):  # then no answer comes
            self._child.stdin.write(spec.encode() + b"\n")
            self._child.stdin.flush()
        line = self._child.stdout.readline()
        if not line.endswith(b"\n"):
            raise RendererDied(self._cause_of_death())
        answer = json.loads(line)
        if "error" in answer:
            raise ValueError(answer["error"])
        return answer["svg"]

    @property
    def is_alive(self) -> bool:
        return self._child.poll() is None

    def close(self) -> None:
        self._child.kill()
        self._child.wait()
        for file in filter(None, (self._child.stdin, self._child.stdout, self._messages)):
            with suppress(OSError):
                file.close()

    def let_go(self) -> None:
        """In a forked copy of the parent, whose end of the pipe would keep the process alive after the parent."""
        if self._child.stdin and not self._child.stdin.closed:
            with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self._child.stdin.fileno())

    def _cause_of_death(self) -> str:
        status = self._child.wait()
        self._messages.seek(0)
        messages = self._messages.read().decode(errors="replace")
        if "CagedHeap reservation" in messages:
            return "the chart renderer reserves 70 GB of addresses, which it never fills, and `ulimit -v` allows less"
        lines = [line.strip("# ") for line in messages.splitlines() if line.strip("# ")]
        said = next((line for line in lines if "Fatal" in line or "panicked" in line), lines[-1] if lines else "")
        ending = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        return f"the chart renderer {ending} ({said[:200]})" if said else f"the chart renderer {ending}"


class _Pool:
    def __init__(self) -> None:
        self.threads = ThreadPoolExecutor(_PROCESSES, "headwise-renderer")
        self.processes: list[_Process | None] = [None] * _PROCESSES
        self._free = SimpleQueue[int]()
        for place in range(_PROCESSES):
            self._free.put(place)
        Thread(target=self._warm_up, daemon=True).start()

    def draw(self, spec: str) -> str:
        place = self._free.get()
        try:
            return self._running(place).draw(spec)
        finally:
            self._free.put(place)

    def close(self) -> None:
        self.threads.shutdown(cancel_futures=True)
        for process in filter(None, self.processes):
            process.close()

    def _warm_up(self) -> None:
        """Vega takes most of a second over its first chart. The processes take turns, to leave the caller a core."""
        with suppress(RendererDied, ValueError):  # said when a chart is asked for; or the pool was closed meanwhile
            for _ in range(_PROCESSES):
                self.draw(json.dumps(_WARM_UP))

    def _running(self, place: int) -> _Process:
        process = self.processes[place]
        if process and process.is_alive:
            return process
        if process:
            process.close()
        try:
            self.processes[place] = process = _Process()
        except OSError as error:
            raise RendererDied(f"the chart renderer could not be started ({error.strerror})") from error
        return process


@cache
def _pool() -> _Pool:
    return _Pool()


def _forget_after_fork() -> None:
    if _pool.cache_info().currsize:
        for process in filter(None, _pool().processes):
            process.let_go()
        _pool.cache_clear()


atexit.register(stop)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_forget_after_fork)
