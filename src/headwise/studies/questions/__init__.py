"""Extractive questions, and whether syntax errors show in the answers (Quiñones 2021, chapter 6)."""
