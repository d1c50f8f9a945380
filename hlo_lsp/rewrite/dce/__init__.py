"""Removing dead code."""
