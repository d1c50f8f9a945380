"""Diagnostics as the client receives them."""

import json
from typing import NamedTuple

from hlo_lsp.base.diagnostic import Anchor, Diagnostic, Severity
from hlo_lsp.ide.diagnostics import RULES, capped
from hlo_lsp.server.positions import Json
from hlo_lsp.server.view import View

_SEVERITY_NUMBERS = {severity: number for number, severity in enumerate(Severity, 1)}


def as_json(view: View, diagnostic: Diagnostic) -> Json:
    item: Json = {
        "range": view.json_range(diagnostic.range),
        "severity": _SEVERITY_NUMBERS[diagnostic.severity],
        "code": diagnostic.code,
        "source": "hlo-lsp",
        "message": diagnostic.message,
    }
    if RULES[diagnostic.code].is_greyed_out:
        item["tags"] = [1]
    if diagnostic.related:
        item["relatedInformation"] = [
            {"location": view.json_location(other.span.range), "message": other.message}
            for other in diagnostic.related
        ]
    return item


class _Encoded(NamedTuple):
    """A diagnostic's JSON with its line numbers left open, since most edits change nothing else of it."""

    diagnostic: Diagnostic
    template: str
    lines: list[tuple[Anchor, int]]  # Each is so many lines below the start of a statement.


def _encode(view: View, diagnostic: Diagnostic) -> _Encoded:
    item, first = as_json(view, diagnostic), diagnostic.span.anchor
    anchors = [first, (diagnostic.last or diagnostic.span).anchor]
    anchors += [other.span.anchor for other in diagnostic.related for _ in range(2)]
    places = (item, *(other["location"] for other in item.get("relatedInformation", ())))
    lines = []
    for anchor, position in zip(
        anchors, (end for each in places for end in each["range"].values()), strict=True
    ):
        lines.append((anchor, position["line"] - anchor.line))
        position["line"] = None
    # Quotes inside a string are escaped, so a message cannot hold this text.
    template = json.dumps(item).replace("%", "%%").replace('{"line": null', '{"line": %d')
    return _Encoded(diagnostic, template, lines)


class Batch:
    """Some diagnostics, and what is sent for them. It reuses what it can of an `earlier` one."""

    def __init__(
        self, view: View | None = None, found: list[Diagnostic] | None = None, earlier: "Batch | None" = None
    ) -> None:
        self.found = found or []
        known = earlier._known if earlier else {}
        items = [known.get(id(each)) or _encode(view, each) for each in capped(self.found)] if view else []
        self._known: dict[int, _Encoded] = {id(item.diagnostic): item for item in items}
        self._sent = [(item.template, [anchor.line + down for anchor, down in item.lines]) for item in items]
        self._edits: list[tuple[int, int, int]] = []
        self._encoded: str | None = None

    @property
    def encoded(self) -> str:
        """The items of a JSON array."""
        while self._edits:
            first, last, shift = self._edits.pop(0)
            self._sent = [
                (template, [line if line < last else max(line + shift, 0) for line in lines])
                for template, lines in self._sent
                if not first <= lines[0] < last
            ]
        if self._encoded is None:
            self._encoded = ", ".join([template % tuple(lines) for template, lines in self._sent])
        return self._encoded

    def follow_edit(self, first: int, last: int, shift: int) -> None:
        """Keep showing these until new ones are known, after lines `first` to `last` were replaced."""
        self.found = []
        if shift:
            self._encoded = None
            self._edits.append((first, last, shift))
