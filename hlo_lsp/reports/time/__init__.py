"""What each instruction took, and what it should take."""
