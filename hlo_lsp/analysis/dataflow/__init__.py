"""Which value is at each position, and where each value goes."""
