"""The commands that run a module, and that clear its values. Nothing else starts a run."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from hlo_lsp.server.configuration import refresh
from hlo_lsp.server.jobs import Jobs
from hlo_lsp.server.open_document import OpenDocument
from hlo_lsp.server.positions import Json
from hlo_lsp.server.server import Server
from hlo_lsp.server.view import View
from hlo_lsp.workspace.regions import module_at

if TYPE_CHECKING:
    from hlo_lsp.ide.running import ModuleCopy


def register(server: Server) -> None:
    server.add_command("hlo-lsp.run", partial(_run, server, Jobs()))
    server.add_command("hlo-lsp.clearValues", partial(_clear, server))


async def _run(server: Server, jobs: Jobs, document: OpenDocument, argument: Json) -> Json:
    """The job is not one of the document's, so an edit neither waits for it nor starts it again."""
    from hlo_lsp.reports.run.records import RunOptions

    seed, iterations = argument.get("seed", 0), argument.get("iterations", [])
    if not isinstance(iterations, list) or any(type(n) is not int or n < 0 for n in (seed, *iterations)):
        raise JsonRpcInvalidParams("The seed, and each of the iterations, must be a whole number from 0 up")
    options = RunOptions(seed=seed, iterations=tuple(iterations), find_nan=argument.get("findNan") is True)
    given = argument.get("position")
    position = None if given is None else server.structure(given, types.Position)

    def copied(view: View) -> "ModuleCopy":
        from hlo_lsp.ide.running import ModuleCopy

        return ModuleCopy(view.file, module_at(view.document, view.position(position) if position else None))

    def located(view: View) -> Json | None:
        place = finished.odd_place(view.document)
        return view.json_location(place) if place else None

    document.replace_run(asyncio.current_task())
    copy = await document.read(copied)
    finished = await jobs.run(partial(copy.run, options))
    server.client.runs[document.uri] = finished.shown
    refresh(server)
    return {"message": finished.message, "location": await document.read(located)}


async def _clear(server: Server, document: OpenDocument, _: Json) -> None:
    document.replace_run(None)
    server.client.runs.pop(document.uri, None)
    refresh(server)
