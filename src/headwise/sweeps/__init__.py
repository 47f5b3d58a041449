"""One study over models × corpora, in one process or on Ray. Plural, so that `headwise.sweep` can be the function."""
