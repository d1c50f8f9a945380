"""Which instructions, computations and tuple elements a module needs."""
