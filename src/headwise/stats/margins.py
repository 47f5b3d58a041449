"""A verdict against controls: a score must beat each of them clearly, and by a margin that means something."""

from collections.abc import Iterable

from headwise.stats import ENOUGH_SENTENCES
from headwise.stats.verdicts import Verdict


def by_margin(
    verdict: str, gain: float, low: float, high: float, sentences: float, margin: float, enough: int = ENOUGH_SENTENCES
) -> Verdict:
    """From the `verdict` on a gain against 0: above if it is also as large as the margin, below if it cannot be."""
    if not sentences >= enough:
        return Verdict.NONE
    if high < margin:
        return Verdict.BELOW
    # A gain that is the same in every sentence has an interval of no width, and so no verdict of its own.
    is_clear = verdict == Verdict.ABOVE or (verdict == Verdict.NONE and low > 0)
    return Verdict.ABOVE if is_clear and gain >= margin else Verdict.UNCLEAR


def against_all(verdicts: Iterable[str]) -> Verdict:
    """Above only if it is above every control. One control that it cannot beat settles the matter."""
    found = set(verdicts)
    for verdict in Verdict.BELOW, Verdict.NONE, Verdict.UNCLEAR:
        if verdict in found:
            return verdict
    return Verdict.ABOVE if found else Verdict.NONE
