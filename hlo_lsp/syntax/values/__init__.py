"""Readers of attribute values, one file for each family of them."""
