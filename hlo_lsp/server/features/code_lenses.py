"""Code lenses. Costly ones are filled in on resolve, which editors ask for only when in view."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from lsprotocol import types

from hlo_lsp.base.cancellation import paced
from hlo_lsp.ir.nodes import Computation, Module
from hlo_lsp.server.positions import Json
from hlo_lsp.server.server import Server
from hlo_lsp.server.view import View

_MOST_FILLED_IN = 300
_CALLERS, _PEAK, _COST = "callers", "peak", "cost"


def register(server: Server) -> None:
    server.request(types.TEXT_DOCUMENT_CODE_LENS)(partial(_lenses, server))

    @server.feature(types.CODE_LENS_RESOLVE)
    async def resolve(lens: types.CodeLens) -> Any:
        data = lens.data if isinstance(lens.data, dict) else {}
        document = server.documents.get(str(data.get("uri")))
        if document is None:
            return lens
        work = document.read(lambda view: _resolved(view, lens, data))
        return await server.guarded(types.CODE_LENS_RESOLVE, work) or lens


def _lenses(server: Server, view: View, params: types.CodeLensParams) -> list[Json]:
    from hlo_lsp.ide import code_lenses
    from hlo_lsp.ide.cost_notes import with_cost_lens
    from hlo_lsp.ide.peak_lens import has_peak_lens
    from hlo_lsp.ide.time.notes import time_lenses

    wanted = view.settings.code_lens
    modules = [module for module in view.document.modules if not (view.file.host and _lacks_shapes(module))]
    entries = [module.entry for module in modules if wanted.peak and has_peak_lens(module)]
    callees = code_lenses.with_callers_lens(view.document) if wanted.callers else []
    timed = [lens for module in modules if wanted.time for lens in time_lenses(view.subject(module))]
    # A condensed dump is no open document, and only those can be run.
    can_run = wanted.run and view.client.declares("hloRun") and params.text_document.uri in server.documents
    runs = list(_run_lenses(view, modules)) if can_run else []
    modules = modules if wanted.cost else []
    lazily = len(callees) > _MOST_FILLED_IN
    return [
        *(
            _unresolved(view, callee, _CALLERS) if lazily else _callers(view, callee)
            for callee in paced(callees)
        ),
        *(_unresolved(view, entry, _PEAK) for entry in entries if entry),
        *(_unresolved(view, each, _COST) for module in modules for each in with_cost_lens(module)),
        *(_on(view, each, title, "hlo.showSlowest") for each, title in timed),
        *runs,
    ]


def _run_lenses(view: View, modules: list[Module]) -> Iterator[Json]:
    from hlo_lsp.reports.report import has_entry

    run = view.client.runs.get(view.uri)
    shown, is_stale = run.module.find(view.document) if run else (None, False)
    for module in filter(has_entry, modules):
        assert module.entry
        place = _place(view, module.entry)
        wanted: Json = {"uri": view.uri, "position": place["start"]}
        if not run or module is not shown:
            yield _lens(place, "Run", "hlo.run", wanted)
            continue
        wanted |= {"seed": run.seed, "iterations": run.iterations}
        yield _lens(place, "Run again (the values are stale)" if is_stale else "Run again", "hlo.run", wanted)
        if run.has_loop:
            yield _lens(place, "Pick an iteration", "hlo.pickIteration", wanted)
        if run.has_odd_value:
            yield _lens(place, "Find the first NaN or infinity", "hlo.run", wanted | {"findNan": True})
        yield _lens(place, "Clear values", "hlo.clearValues", wanted)


def _lacks_shapes(module: Module) -> bool:
    """A placeholder in a shape gets no error, so nothing would tell the user why a figure is too small."""
    return any(each.shape is None for each in module.instructions())


def _place(view: View, computation: Computation) -> Json:
    from hlo_lsp.ide.navigation.names import name_range

    return view.json_range(name_range(computation))


def _unresolved(view: View, computation: Computation, kind: str) -> Json:
    return {"range": _place(view, computation), "data": {"uri": view.uri, kind: computation.name}}


def _resolved(view: View, lens: types.CodeLens, data: Json) -> Json:
    from hlo_lsp.ide.cost_notes import lens_title
    from hlo_lsp.ide.navigation.call_hierarchy import find_again
    from hlo_lsp.ide.peak_lens import has_peak_lens, peak_title

    place = view.range(lens.range)
    kind = next((kind for kind in (_PEAK, _COST) if kind in data), _CALLERS)
    computation = find_again(view.document, str(data.get(kind)), place.start)
    if computation and kind == _CALLERS:
        return _callers(view, computation)
    if computation and has_peak_lens(computation.module):
        title = peak_title(computation.module) if kind == _PEAK else lens_title(computation)
        return _on(view, computation, title, "hlo.showMemory")
    return {"range": view.json_range(place), "command": {"title": "…", "command": ""}}  # An edit removed it.


def _callers(view: View, computation: Computation) -> Json:
    from hlo_lsp.ide import code_lenses

    place = _place(view, computation)
    locations = [view.json_location(found) for found in code_lenses.caller_places(computation)]
    title = code_lenses.callers_title(computation)
    return _lens(place, title, "hlo.showLocations", view.uri, place["start"], locations)


def _on(view: View, computation: Computation, title: str, command: str) -> Json:
    place = _place(view, computation)
    return _lens(place, title, command, view.uri, place["start"])


def _lens(place: Json, title: str, command: str, *arguments: object) -> Json:
    return {"range": place, "command": {"title": title, "command": command, "arguments": arguments}}
