"""Inlay hints."""

from lsprotocol import types

from hlo_lsp.base.cancellation import paced
from hlo_lsp.ide.inlay_hints import hints
from hlo_lsp.server.positions import Json
from hlo_lsp.server.server import Server
from hlo_lsp.server.view import View

_SIZE, _LAST_USE = types.InlayHintKind.Type.value, types.InlayHintKind.Parameter.value


def register(server: Server) -> None:
    @server.request(types.TEXT_DOCUMENT_INLAY_HINT)
    def inlay_hints(view: View, params: types.InlayHintParams) -> list[Json]:
        start, end = view.range(params.range)
        found = hints(view.document, start.line, end.line, view.settings.inlay_hints)
        return [
            {
                "position": {"line": line, "character": view.character(line, column)},
                "label": label,
                "kind": _SIZE if is_size else _LAST_USE,
                "paddingLeft": True,
            }
            for line, column, label, is_size in paced(found)
            if start.line < line < end.line or start <= (line, column) <= end
        ]
