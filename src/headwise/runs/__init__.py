"""What every study has around its method: its declaration, its inputs, the record of its run, and its result."""
