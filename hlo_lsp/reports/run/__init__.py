"""`run`: a module's values on XLA's CPU back end, its first NaN, and the pass that changes its result."""
