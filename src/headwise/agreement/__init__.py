"""A treebank → minimal pairs that break agreement, after MultiBLiMP (Jumelet et al. 2025). Start at `pairs`."""
