"""From a text to its pieces, and from pieces back to words."""
