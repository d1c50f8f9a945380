"""Hover, and the command that says whether two instructions interfere."""

import re

from lsprotocol import types
from pygls.uris import to_fs_path

from hlo_lsp.ide import interference_query
from hlo_lsp.ide.hover import hover
from hlo_lsp.server.assignments import assignment_beside
from hlo_lsp.server.features.python_source import sources_of
from hlo_lsp.server.positions import Json
from hlo_lsp.server.server import Server
from hlo_lsp.server.view import View

_MARKUP = re.compile(r"\\(.)|^```.*\n?|\*\*|\[(?=(?:\\.|[^\\\[\]\n])*+\]\()|\]\([^()\s]*+\)", re.MULTILINE)


def register(server: Server) -> None:
    @server.request(types.TEXT_DOCUMENT_HOVER, analysis=True)
    def on_hover(view: View, params: types.HoverParams) -> Json | None:
        assignment = assignment_beside(to_fs_path(view.uri))
        found = hover(view.document, view.position(params.position), sources_of(view), assignment)
        return found and {
            "contents": _contents(view, found.markdown),
            "range": view.json_range(found.span.range),
        }

    @server.document_command("hlo-lsp.interference", analysis=True)
    def on_interference(view: View, argument: Json) -> Json:
        first, second = (
            view.position(server.structure(argument.get(key), types.Position)) for key in ("first", "second")
        )
        interfere, message, spans = interference_query.answer(view.document, first, second)
        locations = [view.json_location(span.range) for span in spans]
        return {"interfere": interfere, "message": message, "locations": locations}


def _contents(view: View, markdown: str) -> Json:
    formats = view.client.capability("text_document.hover.content_format")
    if formats and types.MarkupKind.Markdown not in formats:
        return {"kind": "plaintext", "value": _MARKUP.sub(lambda match: match[1] or "", markdown)}
    return {"kind": "markdown", "value": markdown}
