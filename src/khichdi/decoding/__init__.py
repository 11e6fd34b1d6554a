"""Algorithms on arrays, free of any model."""
