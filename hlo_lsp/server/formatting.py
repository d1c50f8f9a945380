"""Formatting of a document, of a range and on typing.

The server also runs on C++, Python and Markdown files, whose own formatter must stay the only one. So a
client that can limit a feature to one language is offered these late, for HLO alone.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from lsprotocol import types

from hlo_lsp.base.text import Edit
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.server.positions import Json
from hlo_lsp.server.server import Server
from hlo_lsp.server.view import View

_TRIGGERS = "\n}"


def _document(view: View, _: types.DocumentFormattingParams) -> list[Edit]:
    from hlo_lsp.rewrite.formatting import formatted

    return formatted(view.checked)


def _range(view: View, params: types.DocumentRangeFormattingParams) -> list[Edit]:
    from hlo_lsp.rewrite.formatting import formatted_lines

    start, end = view.range(params.range)
    return formatted_lines(view.checked, start.line, end.line - (not end.column and end.line > start.line))


def _typed(view: View, params: types.DocumentOnTypeFormattingParams) -> list[Edit]:
    from hlo_lsp.rewrite.formatting import after_typing

    return after_typing(view.checked, view.position(params.position).line, params.ch == "\n")


class _Kind(NamedTuple):
    method: str
    capability: str
    edits: Callable[[View, Any], list[Edit]]


_KINDS = (
    _Kind(types.TEXT_DOCUMENT_FORMATTING, "formatting", _document),
    _Kind(types.TEXT_DOCUMENT_RANGE_FORMATTING, "range_formatting", _range),
    _Kind(types.TEXT_DOCUMENT_ON_TYPE_FORMATTING, "on_type_formatting", _typed),
)


def offer(server: Server, late: bool) -> None:
    """Call it on `initialize`, and again with `late` on `initialized`."""
    registrations = []
    for kind in _KINDS:
        if server.client.supports(f"text_document.{kind.capability}.dynamic_registration") == late:
            wanted: Json = {"documentSelector": [{"language": "hlo"}]}
            options = None
            if kind.edits is _typed:
                options = types.DocumentOnTypeFormattingOptions(_TRIGGERS[0], list(_TRIGGERS[1:]))
                wanted |= {"firstTriggerCharacter": _TRIGGERS[0], "moreTriggerCharacter": list(_TRIGGERS[1:])}
            if kind.method not in server.protocol.fm.features:
                server.request(kind.method, options)(partial(_answer, kind))
            registrations.append(types.Registration(kind.method, kind.method, wanted))
    if late and registrations:
        server.client_register_capability(types.RegistrationParams(registrations))


def _answer(kind: _Kind, view: View, params: object) -> list[Json] | None:
    from hlo_lsp.rewrite.formatting import is_wrapped

    if is_wrapped(view.document):
        return None
    return [{"range": view.json_range(place), "newText": text} for place, text in kind.edits(view, params)]
