"""Inlay hints."""

from lsprotocol import types

from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.text import Position
from hlo_lsp.server.positions import Json
from hlo_lsp.server.server import Server
from hlo_lsp.server.view import View

_TYPE, _PARAMETER = types.InlayHintKind.Type.value, types.InlayHintKind.Parameter.value


def register(server: Server) -> None:
    @server.request(types.TEXT_DOCUMENT_INLAY_HINT)
    def inlay_hints(view: View, params: types.InlayHintParams) -> list[Json]:
        from hlo_lsp.ide.inlay_hints import HintKind, hints
        from hlo_lsp.ide.time.notes import time_hints

        start, end = view.range(params.range)
        found = hints(view.document, start.line, end.line, view.settings.inlay_hints)
        if view.settings.inlay_hints.times:
            for module in view.document.modules:
                found += time_hints(view.subject(module), start.line, end.line)
        if run := view.client.runs.get(view.uri):
            found += run.hints(view.document, start.line, end.line)
        figure, last_use = HintKind.FIGURE, HintKind.LAST_USE
        listed: list[Json] = []
        opcode = None  # Where the last inferred shape stands. It and its size go before the opcode.
        for line, column, label, kind in paced(found):
            if start.line < line < end.line or start <= (line, column) <= end:
                at = {"line": line, "character": view.character(line, column)}
                hint = {"position": at, "label": label, "kind": _PARAMETER if kind is last_use else _TYPE}
                if kind is not figure and kind is not last_use:
                    opcode = at
                    if kind is HintKind.SHAPE:
                        text = view.escaped(Position(line, column), f"{label} ")
                        hint["textEdits"] = [{"range": {"start": at, "end": at}, "newText": text}]
                hint["paddingRight" if at == opcode else "paddingLeft"] = True
                listed.append(hint)
        return listed
