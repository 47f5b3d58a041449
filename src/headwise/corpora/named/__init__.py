"""Public corpora by name, such as `ud:Spanish-GSD@2.7/dev`, wherever a file is accepted."""
