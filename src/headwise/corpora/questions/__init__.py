"""Extractive questions, the templates that make them, and the sheets that users fill in."""
