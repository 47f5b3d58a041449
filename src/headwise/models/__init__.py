"""The only code that knows transformers: loading, word pieces, signals, hidden states and the cache."""
