"""The command of each report in the registry, such as `hlo-lsp.report.memory`."""

from functools import partial

from lsprotocol import types

from hlo_lsp.base import markdown
from hlo_lsp.base.records import plain
from hlo_lsp.base.text import Position, Range
from hlo_lsp.reports.registry import REPORTS
from hlo_lsp.server.positions import Json
from hlo_lsp.server.server import Server
from hlo_lsp.server.view import View
from hlo_lsp.workspace.regions import module_at


def register(server: Server) -> None:
    for name in REPORTS:
        server.document_command(f"hlo-lsp.report.{name}")(partial(_answer, server, name))


def _answer(server: Server, name: str, view: View, argument: Json) -> Json:
    from hlo_lsp.reports.blocks import Heading, Link
    from hlo_lsp.reports.render.markdown import to_markdown

    def linked(link: Link) -> str:
        start = Position(link.line - 1, 0)
        seen = view.json_location(Range(start, start))
        return markdown.link(
            markdown.text(link.text), seen["uri"], Position(seen["range"]["start"]["line"], 0)
        )

    report, given = REPORTS[name].load(), argument.get("position")
    position = None if given is None else view.position(server.structure(given, types.Position))
    options = report.options.read({k: v for k, v in argument.items() if k not in ("uri", "position")})
    module = module_at(view.document, position)
    result = report.build(view.subject(module), options)
    blocks = [Heading(module.name), *report.view(result, options)]
    return {"data": plain(result), "markdown": to_markdown(blocks, linked)}
