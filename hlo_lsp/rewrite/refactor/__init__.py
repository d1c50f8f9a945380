"""Refactorings. Each file has a quick test of whether its own can succeed, and the rewrite."""
