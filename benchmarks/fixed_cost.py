"""What a small run costs: `headwise demo`, and `headwise report` on its result, against another checkout.

python -m benchmarks.fixed_cost OTHER_CHECKOUT [ROUNDS]

The two take turns in one environment, and the best round of each counts. Download the demo's model first.
Each keeps its cache from round to round, so the first round is also shown alone.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measure import show

HERE = Path(__file__).resolve().parents[1]
COMMANDS = ("demo", "report")


def timed(checkout, cache, scratch, *arguments):
    """Seconds until the first finding is printed, and until the command ends."""
    variables = {"PYTHONPATH": str(checkout / "src"), "HEADWISE_CACHE": str(cache), "PYTHONUTF8": "1"}
    command, start = [sys.executable, "-m", "headwise", *map(str, arguments)], time.perf_counter()
    with subprocess.Popen(command, env=os.environ | variables, cwd=scratch, stdout=subprocess.PIPE) as process:
        findings = [time.perf_counter() - start for line in process.stdout if "•".encode() in line]
    if process.returncode or not findings:
        sys.exit(f"headwise {arguments[0]} failed in {checkout}")
    return findings[0], time.perf_counter() - start


def main(other, rounds=3):
    other = Path(other).resolve()
    if not (other / "src/headwise").is_dir():
        sys.exit(f"{other} is not a checkout of headwise")
    times = {(name, side): [] for name in COMMANDS for side in ("other", "here")}
    caches = tempfile.TemporaryDirectory()
    for _ in range(int(rounds)):
        for side, checkout in ("other", other), ("here", HERE):
            with tempfile.TemporaryDirectory() as folder:
                scratch = Path(folder)
                times["demo", side].append(
                    timed(checkout, Path(caches.name, side), scratch, "demo", "--out", scratch / "demo")
                )
                times["report", side].append(
                    timed(checkout, Path(caches.name, side), scratch, "report", scratch / "demo")
                )
    caches.cleanup()
    show(
        "demo from an empty cache, here against there",
        times["demo", "here"][0][1] / times["demo", "other"][0][1],
        "times",
    )
    for name in COMMANDS:
        (findings_there, there), (findings_here, here) = (
            map(min, zip(*times[name, side], strict=True)) for side in ("other", "here")
        )
        show(f"{name}, in the other checkout", there, "s")
        show(f"{name}, here", here, "s")
        show(f"{name}, here against there", here / there, "times")
        show(f"{name}, until the findings, here against there", findings_here / findings_there, "times")


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
