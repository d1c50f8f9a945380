"""A language server for XLA's HLO text. Every Python name in this package is internal."""

__version__ = "0.1.0"
