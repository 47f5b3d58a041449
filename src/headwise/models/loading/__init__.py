"""From whatever the user gave as a model to one that is loaded."""
