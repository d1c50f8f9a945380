"""Our estimate of how long a module takes on a device, with no hardware."""
