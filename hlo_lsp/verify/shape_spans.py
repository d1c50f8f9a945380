"""The former home of two functions of `syntax.shape_spans`."""

from hlo_lsp.syntax.shape_spans import shape_span, subshape_span

__all__ = ["shape_span", "subshape_span"]
