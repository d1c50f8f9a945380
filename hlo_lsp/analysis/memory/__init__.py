"""What the live bytes are, and why copies are made."""
