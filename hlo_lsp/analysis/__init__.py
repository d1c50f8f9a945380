"""Pure functions of a module, in XLA's vocabulary."""
