"""One module a group of LSP requests. Each has `register(server)`."""
