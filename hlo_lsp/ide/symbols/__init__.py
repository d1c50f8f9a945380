"""Outlines and searches."""
