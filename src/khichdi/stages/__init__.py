"""The stages of the shipped models."""
