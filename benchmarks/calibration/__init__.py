"""Do intervals cover the truth, and verdicts keep their error rate? Each module's `run(runs, seed)` gives shares."""
