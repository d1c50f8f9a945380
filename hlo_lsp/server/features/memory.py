"""The commands behind the memory page and the list of live buffers."""

from lsprotocol import types

from hlo_lsp.base.records import plain
from hlo_lsp.base.refusal import Refused
from hlo_lsp.base.text import Position
from hlo_lsp.ide.cursor import instruction_at
from hlo_lsp.server.positions import Json
from hlo_lsp.server.server import Server
from hlo_lsp.server.view import View
from hlo_lsp.workspace.regions import module_at


def register(server: Server) -> None:
    def position_in(view: View, argument: Json) -> Position | None:
        given = argument.get("position")
        return None if given is None else view.position(server.structure(given, types.Position))

    @server.document_command("hlo-lsp.memoryPage")
    def on_memory_page(view: View, argument: Json) -> Json:
        from hlo_lsp.reports.memory.page import page_data, page_html

        data = page_data(view.subject(module_at(view.document, position_in(view, argument))))
        html = {} if argument.get("dataOnly") else {"html": page_html(data)}
        return {**html, "data": plain(data)}

    @server.document_command("hlo-lsp.liveBuffers")
    def on_live_buffers(view: View, argument: Json) -> Json:
        from hlo_lsp.ide.live_buffers import live_buffers

        position, instruction = position_in(view, argument), None
        module = module_at(view.document, position)
        if position and not argument.get("atPeak"):
            instruction = instruction_at(view.document, position)
            if instruction is None:
                raise Refused("Put the cursor on an instruction to see what is live there")
        title, items = live_buffers(module, instruction)
        return {
            "title": title,
            "items": [{"location": view.json_location(span.range), "text": text} for span, text in items],
        }
