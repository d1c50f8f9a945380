"""Shows a dump without the text that a person seldom wants to read."""
