"""Edge probing across layers (Tenney et al. 2019)."""
