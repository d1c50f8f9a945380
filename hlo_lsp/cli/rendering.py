"""Gives a report's blocks as `--format` asks for them."""

from collections.abc import Iterable

from hlo_lsp.cli.output import printable
from hlo_lsp.reports.blocks import Block
from hlo_lsp.reports.render.text import text_lines


def rendered(blocks: Iterable[Block], format: str) -> str:
    """As text or Markdown, neither of which can drive a terminal."""
    if format == "text":
        return "\n".join(map(printable, text_lines(blocks)))
    from hlo_lsp.reports.render.markdown import to_markdown

    return "\n".join(map(printable, to_markdown(blocks).split("\n")))
