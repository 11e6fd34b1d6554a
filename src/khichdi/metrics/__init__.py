"""Scores and code-mixing measures."""
