"""The commands behind reading mode, and behind the condensed view of a large dump."""

from pygls.exceptions import JsonRpcInvalidParams

from hlo_lsp.server.arguments import whole_number
from hlo_lsp.server.condensed_dumps import TEXT_COMMAND, PartView, entry_range
from hlo_lsp.server.positions import Json
from hlo_lsp.server.server import Server
from hlo_lsp.server.view import View


def register(server: Server) -> None:
    server.document_command("hlo-lsp.hiddenRanges")(_hidden_ranges)
    server.document_command(TEXT_COMMAND)(_condensed_text)


def _hidden_ranges(view: View, argument: Json) -> Json:
    from hlo_lsp.ide.reading.hidden import KINDS, hidden_ranges, table_blocks

    document, kinds = view.document, argument.get("hide", list(KINDS))
    if not isinstance(kinds, list) or not all(kind in KINDS for kind in kinds):
        raise JsonRpcInvalidParams(f"`hide` is a list of some of {', '.join(KINDS)}")
    first, last = (
        whole_number(argument, "firstLine", 0),
        whole_number(argument, "lastLine", len(document.lines)),
    )
    return {
        "version": view.version,
        "ranges": [
            [line, view.character(line, start), view.character(line, end), kind]
            for line, start, end, kind in hidden_ranges(document, first, last, kinds)
        ],
        "tables": table_blocks(document, first, last) if "stackFrames" in kinds else [],
    }


def _condensed_text(view: View, _: Json) -> Json:
    assert isinstance(view, PartView)
    condensed = view.condensed
    return {
        "uri": view.part_uri(view.part),
        "part": view.part + 1,
        "text": condensed.text(view.part),
        "entry": view.json_location(entry_range(view.file)),
        "parts": [
            {
                "uri": view.part_uri(part),
                "firstLine": lines.start,
                "lineCount": len(lines),
                "title": condensed.title(part),
            }
            for part, lines in enumerate(condensed.parts)
        ],
    }
