"""Moving between definitions, uses, callers and callees."""
