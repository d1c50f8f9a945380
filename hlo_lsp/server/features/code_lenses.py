"""Code lenses. Those that cost much are filled in on resolve, which editors ask for only when in view."""

from typing import Any

from lsprotocol import types

from hlo_lsp.cancellation import paced
from hlo_lsp.ide import code_lenses
from hlo_lsp.ide.call_hierarchy import find_again
from hlo_lsp.ide.navigation import name_span
from hlo_lsp.ir.nodes import Computation
from hlo_lsp.server.positions import Json
from hlo_lsp.server.server import Server
from hlo_lsp.server.view import View

_MOST_FILLED_IN = 300
_CALLERS = "callers"


def register(server: Server) -> None:
    server.request(types.TEXT_DOCUMENT_CODE_LENS)(_lenses)

    @server.feature(types.CODE_LENS_RESOLVE)
    async def resolve(lens: types.CodeLens) -> Any:
        data = lens.data if isinstance(lens.data, dict) else {}
        document = server.documents.get(str(data.get("uri")))
        if document is None:
            return lens
        work = document.read(lambda view: _resolved(view, lens, data))
        return await server.guarded(types.CODE_LENS_RESOLVE, work) or lens


def _lenses(view: View, _: types.CodeLensParams) -> list[Json]:
    computations = code_lenses.with_callers_lens(view.document) if view.settings.code_lens.callers else []
    if len(computations) > _MOST_FILLED_IN:
        return [_unresolved(view, computation, _CALLERS) for computation in paced(computations)]
    return [_callers(view, computation) for computation in computations]


def _place(view: View, computation: Computation) -> Json:
    return view.json_range(name_span(computation).range)


def _unresolved(view: View, computation: Computation, kind: str) -> Json:
    return {"range": _place(view, computation), "data": {"uri": view.uri, kind: computation.name}}


def _resolved(view: View, lens: types.CodeLens, data: Json) -> Json:
    computation = find_again(view.document, str(data.get(_CALLERS)), view.position(lens.range.start))
    if computation is None:
        return {
            "range": view.json_range(view.range(lens.range)),
            "command": {"title": "removed", "command": ""},
        }
    return _callers(view, computation)


def _callers(view: View, computation: Computation) -> Json:
    place = _place(view, computation)
    locations = [view.json_location(found) for found in code_lenses.caller_places(computation)]
    command = {
        "title": code_lenses.callers_title(computation),
        "command": "hlo.showLocations",
        "arguments": [view.uri, place["start"], locations],
    }
    return {"range": place, "command": command}
