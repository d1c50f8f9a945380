"""Whether one instruction runs before another."""
