"""What differs between two modules: the report of `hlo-lsp diff`."""
