"""From an instruction to the Python line that made it."""

import os
from urllib.parse import unquote

from lsprotocol import types

from hlo_lsp.ide.python_source import Sources, frame_at, position_of
from hlo_lsp.ide.wording import shortened
from hlo_lsp.server.positions import Json
from hlo_lsp.server.server import Server
from hlo_lsp.server.view import View
from hlo_lsp.syntax.text import Position


def register(server: Server) -> None:
    @server.request(types.TEXT_DOCUMENT_TYPE_DEFINITION)
    def type_definition(view: View, params: types.TypeDefinitionParams) -> list[Json]:
        found = python_locations(view, view.position(params.position))
        if found and not _exists(found[0]["uri"]):
            server.tell(
                f"{shortened(_path(found[0]['uri']), 200)} is not on this machine. "
                "The setting hlo-lsp.sourceMap maps the dump's paths to local ones."
            )
        return found


def sources_of(view: View) -> Sources:
    return Sources(view.settings.source_map, view.uri, view.client.folders, _exists)


def python_locations(view: View, position: Position) -> list[Json]:
    frame = frame_at(view.document, position)
    uri = frame and sources_of(view).uri(frame)
    if not frame or not uri:
        return []
    line, column = position_of(frame)
    start = {"line": line, "character": column}
    return [{"uri": uri, "range": {"start": start, "end": start}}]


def _path(uri: str) -> str:
    path = unquote(uri.removeprefix("file://"))
    return path.removeprefix("/") if os.name == "nt" else path


def _exists(uri: str) -> bool:
    """A path in a dump must not make us contact another host, so network shares are not looked at."""
    return uri.startswith("file:///") and os.path.isfile(_path(uri))
