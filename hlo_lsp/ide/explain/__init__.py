"""What an opcode, attribute or shape means."""
