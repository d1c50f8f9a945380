"""What each pass did to a module or an instruction: the report of `hlo-lsp history`."""
