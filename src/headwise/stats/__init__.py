"""Intervals, layouts, cluster agreement and regression, on plain arrays."""

ENOUGH_SENTENCES = 30
"""Resampling fewer than these gives intervals that are much too narrow."""
LEVEL = 0.05
MEANING_OF_CLEARLY = (
    "“Clearly” means that the 95% interval leaves out 0, and that the test still holds after Holm's correction for the "
    f"number of things tested. There is no verdict on fewer than {ENOUGH_SENTENCES} sentences."
)
