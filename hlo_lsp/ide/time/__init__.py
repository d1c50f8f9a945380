"""Times as an editor shows them."""
