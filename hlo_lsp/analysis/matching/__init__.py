"""Finds which instructions of two modules are the same ones, by structure."""
