"""Cutting a module down for as long as a test holds."""
