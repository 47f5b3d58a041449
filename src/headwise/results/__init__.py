"""A result: named tables and their provenance, saved whole and loaded unchanged."""
