"""The studies. They compute and return tables, and know nothing of files, charts or the terminal."""
