"""From an instruction to the Python line that made it."""

import os
from urllib.parse import unquote

from lsprotocol import types

from hlo_lsp.base.wording import shortened
from hlo_lsp.ide.python_source import Sources, frame_at, position_of
from hlo_lsp.ir.source_map import StackFrame
from hlo_lsp.server.positions import Json
from hlo_lsp.server.server import Server
from hlo_lsp.server.view import View


def register(server: Server) -> None:
    @server.request(types.TEXT_DOCUMENT_TYPE_DEFINITION)
    def type_definition(view: View, params: types.TypeDefinitionParams) -> list[Json]:
        frame = frame_at(view.document, view.position(params.position))
        found = python_locations(view, frame)
        if frame and not found:
            server.tell(
                f"This comes from line {frame.line} of {shortened(sources_of(view).path(frame), 200)}, "
                "which is not on this machine. The setting hlo-lsp.sourceMap maps paths to local ones."
            )
        return found


def sources_of(view: View) -> Sources:
    return Sources(view.settings.source_map, view.uri, view.client.folders, _may_exist)


def python_locations(view: View, frame: StackFrame | None) -> list[Json]:
    """None for a missing file, where editors would fail with an error of their own."""
    uri = frame and sources_of(view).uri(frame)
    if not frame or not uri or not _may_exist(uri):
        return []
    line, column = position_of(frame)
    start = {"line": line, "character": column}
    return [{"uri": uri, "range": {"start": start, "end": start}}]


def _may_exist(uri: str) -> bool:
    """A path in a dump must not make us contact another host, so network shares are not looked at."""
    if not uri.startswith("file:///"):
        return True
    path = unquote(uri.removeprefix("file://"))
    return os.path.isfile(path.removeprefix("/") if os.name == "nt" else path)
