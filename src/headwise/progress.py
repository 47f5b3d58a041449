"""Progress bars with time left. `TQDM_DISABLE=1` turns them off."""

import re
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tqdm import tqdm

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def progress(description: str, total: int | None, unit: str) -> "tqdm":
    """A bar to use as a context manager and to advance with `update`."""
    from tqdm import tqdm

    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    # In a log file, each redraw stays for good.
    interval = 0.2 if watched else 30.0
    return tqdm(
        desc=printable(description),
        total=total,
        unit=f" {unit}",
        leave=False,
        smoothing=0.05,
        mininterval=interval,
        maxinterval=2 * interval,
        delay=0.5 if watched else 5.0,
    )


def announce(text: str) -> None:
    """A line that stays, above any bar."""
    from tqdm import tqdm

    tqdm.write(printable(text), file=sys.stderr)


def printable(text: str) -> str:
    """With control codes spelled out, so that a terminal does not act on them."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)
