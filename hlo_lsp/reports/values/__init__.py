"""Values, buffers and live ranges: the report of `hlo-lsp analyze`."""
