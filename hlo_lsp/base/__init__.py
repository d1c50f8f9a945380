"""Text, positions, diagnostics, cancellation and wording: what every other layer uses."""
