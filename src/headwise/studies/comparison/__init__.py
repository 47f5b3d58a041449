"""Several saved results of one study, set side by side."""
