"""FLOPs, bytes and collectives."""
