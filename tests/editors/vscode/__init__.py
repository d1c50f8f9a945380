"""A package, so that its tests can share one VS Code that ends with them."""
