"""Diagnostics as the client receives them."""

import json

from hlo_lsp.base.diagnostic import Diagnostic, Severity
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


class Batch:
    """Some diagnostics, and what was sent for them."""

    def __init__(self, view: View | None = None, found: list[Diagnostic] | None = None) -> None:
        self.found = found or []
        self._sent = [as_json(view, diagnostic) for diagnostic in capped(self.found)] if view else []
        self._encoded: str | None = json.dumps(self._sent)[1:-1]

    @property
    def encoded(self) -> str:
        """The items of a JSON array. Kept, as encoding them is half the cost of a keystroke."""
        if self._encoded is None:
            self._encoded = json.dumps(self._sent)[1:-1]
        return self._encoded

    def follow_edit(self, first: int, last: int, shift: int) -> None:
        """Keep showing these until new ones are known, after lines `first` to `last` were replaced."""
        self.found = []
        if not shift:
            return
        self._encoded = None
        self._sent = [item for item in self._sent if not first <= item["range"]["start"]["line"] < last]
        for item in self._sent:
            for place in (item, *(other["location"] for other in item.get("relatedInformation", ()))):
                for position in place["range"].values():
                    if position["line"] >= last:
                        position["line"] = max(position["line"] + shift, 0)
