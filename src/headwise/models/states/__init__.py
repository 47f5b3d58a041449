"""Hidden states and other arrays, computed once and kept in the cache."""
