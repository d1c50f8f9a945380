"""`hlo-lsp.extract`: the instruction or computation at a position, as a module of its own."""

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from hlo_lsp.base.refusal import Refused
from hlo_lsp.ide.cursor import subject_at
from hlo_lsp.server.positions import Json
from hlo_lsp.server.server import Server
from hlo_lsp.server.view import View


def register(server: Server) -> None:
    @server.document_command("hlo-lsp.extract")
    def extract_at(view: View, argument: Json) -> Json:
        from hlo_lsp.rewrite.extract import extract
        from hlo_lsp.rewrite.real import real

        position = view.position(server.structure(argument.get("position"), types.Position))
        depth = argument.get("depth")
        if depth is not None and (type(depth) is not int or depth < 0):
            raise JsonRpcInvalidParams("The depth must be a whole number from 0 up")
        target = subject_at(view.document, position)
        if target is None:
            raise Refused("Put the cursor on an instruction, or on a computation's name")
        result = extract(real(view.document, target), depth)
        return {"text": result.text, "warnings": result.warnings}
