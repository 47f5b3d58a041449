"""Sentence similarity: fine-tuning for it, and clusters of attention (Ledesma et al. 2024)."""
