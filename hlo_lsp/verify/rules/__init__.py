"""The shape rule of each opcode, one file for each family of operations."""
