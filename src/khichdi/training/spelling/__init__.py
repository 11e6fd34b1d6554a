"""Building what the normaliser looks words up in."""
