"""Intervals, layouts, cluster agreement and regression, on plain arrays."""

ENOUGH_SENTENCES = 30
"""Resampling fewer than these gives intervals that are much too narrow."""
