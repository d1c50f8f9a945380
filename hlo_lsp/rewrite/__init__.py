"""Changes to a module, as minimal text edits."""
