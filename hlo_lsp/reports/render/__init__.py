"""Blocks in each medium: terminal text, Markdown, HTML for a notebook, and the page's data."""
