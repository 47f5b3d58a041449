"""Progress bars with time left. `TQDM_DISABLE=1` turns them off."""

import sys

from tqdm import tqdm


def progress(description: str, total: int | None, unit: str) -> tqdm:
    """A bar to use as a context manager and to advance with `update`."""
    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    # In a log file, each redraw stays for good.
    interval = 0.2 if watched else 30.0
    return tqdm(
        desc=description,
        total=total,
        unit=f" {unit}",
        leave=False,
        smoothing=0.05,
        mininterval=interval,
        maxinterval=2 * interval,
        delay=0.5 if watched else 5.0,
    )
