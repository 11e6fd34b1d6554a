"""Corpora as arrays, and training and exporting the networks."""
