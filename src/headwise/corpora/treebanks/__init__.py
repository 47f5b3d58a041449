"""Dependency trees from CoNLL-U and its kin, from tables, and from a parser."""
