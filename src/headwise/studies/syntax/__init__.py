"""Syntax in attention heads (Quiñones 2021, after Clark et al. 2019 and Kobayashi et al. 2020)."""
