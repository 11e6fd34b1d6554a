"""The systems of the two papers that Khichdi implements, and the runs that reproduce their tables."""
