"""What a profile recorded: when each instruction ran, on each device."""
