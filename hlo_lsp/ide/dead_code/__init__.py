"""The diagnostics for dead code."""
