"""Candidate spellings, language models and sentence decoding."""
