"""Answers about a whole program. Each report is records, a builder, and a view that returns blocks."""
