"""Minimal pairs: a grammatical sentence and an ungrammatical one, from published sets and users' own tables."""
