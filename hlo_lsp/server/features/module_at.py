"""`hlo-lsp.moduleAt`: which of a file's modules is at a position, so that a view can stay on it."""

from lsprotocol import types

from hlo_lsp.base.text import Position, Range
from hlo_lsp.server.positions import Json
from hlo_lsp.server.server import Server
from hlo_lsp.server.view import View
from hlo_lsp.syntax.lexis import SEPARATOR, is_comment
from hlo_lsp.workspace.regions import module_at


def register(server: Server) -> None:
    @server.document_command("hlo-lsp.moduleAt")
    def on_module_at(view: View, argument: Json) -> Json:
        position = view.position(server.structure(argument.get("position"), types.Position))
        module, lines = module_at(view.document, position), view.document.lines
        numbers = range(module.first_line, module.end_line)
        first = next((n for n in numbers if _has_code(lines[n])), module.first_line)
        last = next((n for n in reversed(numbers) if _has_code(lines[n])), first)
        start = Position(first, len(lines[first]) - len(lines[first].lstrip()))
        place = Range(start, Position(last, len(lines[last].rstrip())))
        return {"number": view.document.modules.index(module) + 1, "range": view.json_range(place)}


def _has_code(line: str) -> bool:
    return bool(line.strip()) and not is_comment(line) and not SEPARATOR.match(line)
