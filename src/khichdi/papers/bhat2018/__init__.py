"""Bhat et al. 2018: "Universal Dependency Parsing for Hindi-English Code-switching"."""
