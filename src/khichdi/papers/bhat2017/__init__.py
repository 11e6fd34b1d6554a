"""Bhat et al. 2017: "Joining Hands", parsing with no code-mixed trees."""
