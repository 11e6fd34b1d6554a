"""Model folders, their stages and the shipped weights."""
