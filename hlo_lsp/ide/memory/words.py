"""Shapes and lines in a few characters."""

from hlo_lsp.analysis.attribution import Origin
from hlo_lsp.reports.source import line_text
from hlo_lsp.reports.words import shape_text as shape_text


def python_text(origin: Origin) -> str:
    return line_text(origin.frame.file, origin.frame.line) if origin.frame else ""
