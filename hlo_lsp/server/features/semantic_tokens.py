"""Semantic tokens: of a range, of the whole document, or as a change to the last answer."""

from array import array
from bisect import bisect_left
from itertools import count
from operator import sub
from weakref import WeakKeyDictionary

from lsprotocol import types

from hlo_lsp.cancellation import checkpoint
from hlo_lsp.ide.semantic_tokens import FLAGS, KINDS, WIDTH, tokens
from hlo_lsp.ir.document import Document
from hlo_lsp.server.positions import Json
from hlo_lsp.server.server import Server
from hlo_lsp.server.view import View

_LEGEND = types.SemanticTokensLegend(list(KINDS), list(FLAGS))


def register(server: Server) -> None:
    sent: WeakKeyDictionary[Document, tuple[str, array[int]]] = WeakKeyDictionary()
    numbers = count()

    def whole(view: View, previous_id: str | None) -> Json:
        data = _encoded(view, 0, len(view.document.lines))
        old_id, old = sent.get(view.document, ("", None))
        new_id, new = sent[view.document] = str(next(numbers)), array("I", data)
        if old is None or old_id != previous_id:
            return {"resultId": new_id, "data": data}
        return {"resultId": new_id, "edits": _edits(old, new)}

    @server.request(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, _LEGEND)
    def full(view: View, _: types.SemanticTokensParams) -> Json:
        return whole(view, None)

    @server.request(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL_DELTA, _LEGEND)
    def delta(view: View, params: types.SemanticTokensDeltaParams) -> Json:
        return whole(view, params.previous_result_id)

    @server.request(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, _LEGEND)
    def in_range(view: View, params: types.SemanticTokensRangeParams) -> Json:
        start, end = view.range(params.range)
        return {"data": _encoded(view, start.line, end.line - (end.line > start.line and not end.column))}


def _encoded(view: View, first_line: int, last_line: int) -> list[int]:
    """Each token's place becomes relative to the one before. Names are ASCII, so lengths stay."""
    data = tokens(view.document, first_line, last_line)
    lines, columns = data[0::WIDTH], data[1::WIDTH]
    if not all(map(str.isascii, view.document.lines[first_line : last_line + 1])):
        columns = list(map(view.character, lines, columns))
    checkpoint()
    data[0::WIDTH] = steps = list(map(sub, lines, [0, *lines]))
    data[1::WIDTH] = [
        column if step else column - before
        for step, column, before in zip(steps, columns, [0, *columns], strict=False)
    ]
    return data


def _edits(old: "array[int]", new: "array[int]") -> list[Json]:
    """One edit, of whole tokens."""
    if old == new:
        return []
    head = _common_length(old, new)
    tail = _common_length(old[head:][::-1], new[head:][::-1])
    return [
        {"start": head, "deleteCount": len(old) - head - tail, "data": new[head : len(new) - tail].tolist()}
    ]


def _common_length(first: "array[int]", second: "array[int]") -> int:
    left, right = first.tobytes(), second.tobytes()
    size = WIDTH * first.itemsize
    ends = range(size, min(len(left), len(right)) + 1, size)
    return WIDTH * bisect_left(ends, True, key=lambda end: left[:end] != right[:end])
