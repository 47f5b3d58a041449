"""Reads the inputs, runs a study, and returns a result that can save and show itself."""
