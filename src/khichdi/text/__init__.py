"""Tokens, sentences and scripts."""
