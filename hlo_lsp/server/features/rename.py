"""Renaming instructions and computations."""

from lsprotocol import types

from hlo_lsp.server.positions import Json
from hlo_lsp.server.server import Server
from hlo_lsp.server.view import View


def register(server: Server) -> None:
    @server.request(types.TEXT_DOCUMENT_PREPARE_RENAME)
    def on_prepare(view: View, params: types.PrepareRenameParams) -> Json:
        from hlo_lsp.ide.navigation import rename

        named = rename.prepare(view.document, view.position(params.position))
        return {"range": view.json_range(named.span.range), "placeholder": named.target.name}

    @server.request(types.TEXT_DOCUMENT_RENAME)
    def on_rename(view: View, params: types.RenameParams) -> Json:
        from hlo_lsp.ide.navigation import rename

        return view.workspace_edit(
            rename.verified_rename(view.checked, view.position(params.position), params.new_name)
        )
