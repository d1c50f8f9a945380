"""Hover, as Markdown or as plain text."""

import re

from lsprotocol import types

from hlo_lsp.ide.hover.hover import hover
from hlo_lsp.server.features.python_source import sources_of
from hlo_lsp.server.positions import Json
from hlo_lsp.server.server import Server
from hlo_lsp.server.view import View
from hlo_lsp.workspace.dumps import assignment_beside

_MARKUP = re.compile(r"\\(.)|^```.*\n?|\*\*|\[(?=(?>\\.|[^\\\[\]\n])*+\]\()|\]\([^()\s]*+\)", re.MULTILINE)


def register(server: Server) -> None:
    @server.request(types.TEXT_DOCUMENT_HOVER)
    def on_hover(view: View, params: types.HoverParams) -> Json | None:
        assignment = assignment_beside(view.file.path)
        found = hover(view.document, view.position(params.position), sources_of(view), assignment)
        return found and {
            "contents": _contents(view, found.markdown),
            "range": view.json_range(found.span.range),
        }


def _contents(view: View, markdown: str) -> Json:
    formats = view.client.capability("text_document.hover.content_format")
    if formats and types.MarkupKind.Markdown not in formats:
        return {"kind": "plaintext", "value": _MARKUP.sub(lambda match: match[1] or "", markdown)}
    return {"kind": "markdown", "value": markdown}
