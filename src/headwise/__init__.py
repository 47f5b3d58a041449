"""What a transformer knows about language, and where."""
