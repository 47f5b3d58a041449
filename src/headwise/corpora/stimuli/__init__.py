"""The stimuli of an experiment: items in conditions, cut into regions."""
