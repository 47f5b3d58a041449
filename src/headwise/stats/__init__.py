"""Intervals, layouts, cluster agreement and regression, on plain arrays."""
