"""Measures the server beside XLA. See docs/performance.md."""
