"""Markdown for a location."""

from hlo_lsp.base import markdown
from hlo_lsp.base.markdown import code as code
from hlo_lsp.base.markdown import code_block as code_block
from hlo_lsp.base.markdown import text as text
from hlo_lsp.workspace.file import Location


def link(label: str, location: Location) -> str:
    return markdown.link(label, location.uri, location.range.start)
