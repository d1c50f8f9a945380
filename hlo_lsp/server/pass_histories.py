"""The histories of the pass dumps that the editor has asked about, and the hover's line from them."""

import asyncio
import json
import os
from collections import OrderedDict
from contextlib import suppress
from functools import cache, partial
from threading import Lock
from typing import TYPE_CHECKING
from urllib.parse import quote

from hlo_lsp.base import markdown
from hlo_lsp.base.cancellation import Cancelled
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.text import Position, Range
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.server.jobs import Jobs
from hlo_lsp.server.positions import Json
from hlo_lsp.server.server import Server
from hlo_lsp.server.view import View
from hlo_lsp.workspace import disk
from hlo_lsp.workspace.dumps import siblings
from hlo_lsp.workspace.file import Location
from hlo_lsp.workspace.forms import has_binary_name
from hlo_lsp.workspace.uris import file_uri, printed_uri

if TYPE_CHECKING:
    from hlo_lsp.reports.history.build import History, Moment

_MOST_KEPT = 8  # Programs.
_LINK_COMMAND = "hlo-lsp.openComparison"  # The client's.


class PassHistories:
    def __init__(self, server: Server) -> None:
        self._server = server
        self.jobs = Jobs()
        self._lock = Lock()
        self._kept: OrderedDict[object, History] = OrderedDict()  # By its dumps' paths and versions.
        # For hovers, by program: the state of the folder when it was read, and the history if it has one.
        self._read: dict[object, tuple[object, History | None]] = {}
        self._reading: dict[object, asyncio.Task[None]] = {}

    def beside(self, path: str | None) -> "History":
        """Lists a folder, so only a job may call it. Raises `Refused` if there are no pass dumps."""
        from hlo_lsp.reports.history.build import History
        from hlo_lsp.reports.history.passes import pass_dumps

        dumps = pass_dumps(siblings(path), "beside this file")
        fresh = History(dumps)
        key = tuple(fresh.versions.items())
        with self._lock:
            history = self._kept[key] = self._kept.pop(key, fresh)
            if len(self._kept) > _MOST_KEPT:
                _, oldest = self._kept.popitem(last=False)
                self._read = {program: read for program, read in self._read.items() if read[1] is not oldest}
        return history

    def hover_line(self, view: View, instruction: Instruction) -> str:
        """Markdown, from what is known already. It starts the reading if that is needed, and never waits."""
        path, dump, loop = view.file.path, view.file.dump, self._server.loop
        if not (path and dump and loop and view.settings.pass_history):
            return ""
        program, state = (os.path.dirname(path), dump.module), _state(path)
        known, history = self._read.get(program, (None, None))
        if known != state or (history and history.is_outdated(path)):
            loop.call_soon_threadsafe(self._start, program, path, state)
            is_expected = dump.pass_number is not None or history
            return "reading the pass dumps…" if is_expected else ""
        return self._line(view, history, instruction) if history else ""

    def _line(self, view: View, history: "History", instruction: Instruction) -> str:
        from hlo_lsp.reports.comparison.changes import full_name
        from hlo_lsp.reports.history.view import hover_line

        runs_commands = view.client.declares("hloLspCommandLinks")

        def link(label: str, moment: "Moment") -> str:
            if not runs_commands:
                place = moment_location(history, moment)
                return markdown.link(label, place.uri, place.range.start)
            argument = quote(json.dumps([comparison_argument(history, moment)]), safe="")
            return f"[{label}](command:{_LINK_COMMAND}?{argument})"

        with suppress(Refused):
            index, name = history.index_of(view.file.path or ""), full_name(instruction)
            if history.holds(index, name):  # It may have been typed since.
                return hover_line(history.dumps, history.moments(index, name), link)
        return ""

    def _start(self, program: object, path: str, state: object) -> None:
        if program not in self._reading:
            self._reading[program] = task = asyncio.create_task(self._read_all(program, path, state))
            task.add_done_callback(lambda _: self._reading.pop(program))

    async def _read_all(self, program: object, path: str, state: object) -> None:
        history = None
        try:
            found = await self.jobs.run(partial(self.beside, path))
            self._read[program] = (None, found)
            async with self._server.working_on(f"Reading {len(found.dumps):,} pass dumps", cancellable=True):
                # One job a dump, so that the garbage collector runs between them.
                for index in range(1, len(found.dumps)):
                    await self.jobs.run(partial(found.transition, index))
            found.release()
            history = found
        except (Refused, Cancelled):
            pass
        except Exception as error:
            self._server.report_bug("reading pass dumps", error)
        finally:  # If the user cancelled it, the next hover does not start it again.
            self._read[program] = (state, history)


@cache
def histories_of(server: Server) -> PassHistories:
    return PassHistories(server)


def _state(path: str) -> object:
    """It changes when a dump is added to the folder or removed from it."""
    with suppress(OSError):
        return os.stat(os.path.dirname(path)).st_mtime_ns
    return 0


def uri_of(path: str) -> str:
    """What an editor opens to see a dump. Only its name is looked at, since a tree has thousands."""
    if has_binary_name(path) or disk.outer_file(path) != path:
        return printed_uri(path)
    return file_uri(os.path.abspath(path).replace(os.sep, "/"))


def moment_location(history: "History", moment: "Moment") -> Location:
    start = Position(moment.happening.line, 0)
    return Location(uri_of(history.dumps[moment.step].path), Range(start, start), [])


def comparison_argument(history: "History", moment: "Moment") -> Json | None:
    """For `hlo-lsp.compare`: the pass's two sides, at the instruction."""
    if not moment.step:
        return None
    before, after = (uri_of(history.dumps[at].path) for at in (moment.step - 1, moment.step))
    return {"uri": after, "before": before, "instruction": moment.name}
