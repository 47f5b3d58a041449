"""Intervals, layouts, cluster agreement and regression, on plain arrays."""

ENOUGH_SENTENCES = 30
"""Resampling fewer than these gives intervals that are much too narrow."""
ENOUGH_ITEMS = 8
"""For a t-test across an experiment's items, which is calibrated from so many up."""
LEVEL = 0.05
MEANING_OF_CLEARLY = (
    "“Clearly” means that the 95% interval leaves out 0, and that the test still holds after Holm's correction for the "
    f"number of things tested. A verdict needs {ENOUGH_SENTENCES} sentences, or {ENOUGH_ITEMS} items where it rests "
    "on a t-test across the items."
)
