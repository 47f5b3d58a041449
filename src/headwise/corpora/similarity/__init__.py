"""Sentence pairs with their similarity."""
