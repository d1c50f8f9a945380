"""`hlo-lsp.interference`: whether two instructions interfere, and why."""

from lsprotocol import types

from hlo_lsp.server.positions import Json
from hlo_lsp.server.server import Server
from hlo_lsp.server.view import View


def register(server: Server) -> None:
    @server.document_command("hlo-lsp.interference")
    def on_interference(view: View, argument: Json) -> Json:
        from hlo_lsp.ide import interference_query

        first, second = (
            view.position(server.structure(argument.get(key), types.Position)) for key in ("first", "second")
        )
        interfere, message, spans = interference_query.answer(view.document, first, second)
        locations = [view.json_location(span.range) for span in spans]
        return {"interfere": interfere, "message": message, "locations": locations}
