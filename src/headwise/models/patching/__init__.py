"""Activation patching: run one text with some of its activations taken from the run on another."""
