"""Modules, computations and instructions, with their names resolved."""
