"""The instructions around one instruction, as data, DOT or a page."""
