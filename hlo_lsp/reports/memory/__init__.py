"""Whether a program fits, and what holds its memory."""
