"""A result → charts and one HTML page."""
