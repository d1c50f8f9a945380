"""Text to statements with spans, kept up to date under edits."""
