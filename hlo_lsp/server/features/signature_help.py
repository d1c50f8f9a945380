"""Signature help."""

from lsprotocol import types

from hlo_lsp.server.positions import Json
from hlo_lsp.server.server import Server
from hlo_lsp.server.view import View

_OFFSETS = "text_document.signature_help.signature_information.parameter_information.label_offset_support"


def register(server: Server) -> None:
    options = types.SignatureHelpOptions(trigger_characters=["(", ","], retrigger_characters=[")"])

    @server.request(types.TEXT_DOCUMENT_SIGNATURE_HELP, options)
    def signature_help(view: View, params: types.SignatureHelpParams) -> Json | None:
        from hlo_lsp.ide.signature_help import signature_at

        found = signature_at(view.document, view.position(params.position))
        if not found:
            return None
        # An editor looks a label up in the whole, where it would find the `a` of `fma(a, b, c)` too early.
        parameters: list[Json] = []
        start = len(found.opcode) + 1
        for operand in found.operands:
            parameters.append(
                {"label": [start, start + len(operand)] if view.client.supports(_OFFSETS) else operand}
            )
            start += len(operand) + 2
        label = f"{found.opcode}({', '.join(found.operands)})"
        signature = {"label": label, "documentation": found.doc, "parameters": parameters}
        return {"signatures": [signature], "activeSignature": 0, "activeParameter": found.active}
