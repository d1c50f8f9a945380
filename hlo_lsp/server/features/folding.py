"""Folding ranges."""

from lsprotocol import types

from hlo_lsp.server.positions import Json
from hlo_lsp.server.server import Server
from hlo_lsp.server.view import View


def register(server: Server) -> None:
    @server.request(types.TEXT_DOCUMENT_FOLDING_RANGE)
    def folding_ranges(view: View, _: types.FoldingRangeParams) -> list[Json]:
        from hlo_lsp.ide.folding import folds

        most = view.client.capability("text_document.folding_range.range_limit")
        return [
            {"startLine": first, "endLine": last} | ({"kind": "comment"} if is_comment else {})
            for first, last, is_comment in folds(view.document, most)
        ]
