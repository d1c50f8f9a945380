"""Diagnostics as the client receives them."""

import json
from collections.abc import Sequence
from itertools import chain

from hlo_lsp.base.diagnostic import Anchor, Diagnostic, Severity
from hlo_lsp.base.text import Range
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ide.diagnostics import RULES, capped
from hlo_lsp.ide.diagnostics.runs import JoinedRuns, with_runs_joined
from hlo_lsp.server.positions import Json
from hlo_lsp.server.view import View

_SEVERITY_NUMBERS = {severity: number for number, severity in enumerate(Severity, 1)}


def as_json(view: View, diagnostic: Diagnostic) -> Json:
    encoded = _encode(view, diagnostic)
    item: Json = json.loads(encoded.template % tuple(anchor.line + down for anchor, down in encoded.lines))
    return item


class _Encoded(NamedTuple):
    """A diagnostic's JSON with its line numbers left open, since most edits change nothing else of it."""

    diagnostic: Diagnostic
    template: str
    lines: list[tuple[Anchor, int]]  # Each is so many lines below the start of a statement.
    column: int  # Where it starts.


def _encode(view: View, diagnostic: Diagnostic) -> _Encoded:
    """Only the strings go through `json`, since opening a dump may encode thousands of these."""
    lines: list[tuple[Anchor, int]] = []

    def place(whole: Range, first: Anchor, last: Anchor) -> str:
        start, end = whole
        lines.extend(((first, start.line - first.line), (last, end.line - last.line)))
        return (
            f'"range":{{"start":{{"line":%d,"character":{view.character(*start)}}},'
            f'"end":{{"line":%d,"character":{view.character(*end)}}}}}'
        )

    code, span, whole = diagnostic.code, diagnostic.span, diagnostic.range
    template = (
        f"{{{place(whole, span.anchor, (diagnostic.last or span).anchor)},"
        f'"severity":{_SEVERITY_NUMBERS[diagnostic.severity]},"code":"{code}","source":"hlo-lsp",'
        f'"message":{_string(diagnostic.message)}'
    )
    if RULES[code].is_greyed_out:
        template += ',"tags":[1]'
    if diagnostic.related:
        related = (
            f'{{"location":{{"uri":{_string(view.uri)},{place(at.range, at.anchor, at.anchor)}}},'
            f'"message":{_string(message)}}}'
            for at, message in diagnostic.related
        )
        template += f',"relatedInformation":[{",".join(related)}]'
    return _Encoded(diagnostic, template + "}", lines, whole.start.column)


def _string(text: str) -> str:
    return json.dumps(text).replace("%", "%%")


class Batch:
    """Some diagnostics, and what is sent for them. It reuses what it can of an `earlier` one.

    Each of the `groups` is in text order, and no two have a code in common.
    """

    def __init__(
        self,
        view: View | None = None,
        groups: Sequence[list[Diagnostic]] = (),
        earlier: "Batch | None" = None,
    ) -> None:
        before = earlier._joined if earlier else {}
        self._joined: dict[str, JoinedRuns] = {
            each[0].code: with_runs_joined(each, before.get(each[0].code)) for each in groups if each
        }
        # Each may have quick fixes. These lists are in text order too.
        self.found = [*groups, *(each.runs for each in self._joined.values())]
        shown = chain.from_iterable(capped(each.shown) for each in self._joined.values())
        # In a source file, text outside a string can move its columns and leave its statements as they were.
        known = earlier._known if earlier and view and not view.file.host else {}
        items = [known.get(id(each)) or _encode(view, each) for each in shown] if view else []
        self._known: dict[int, _Encoded] = {id(item.diagnostic): item for item in items}
        self._sent = [(item.template, [anchor.line + down for anchor, down in item.lines]) for item in items]
        if len(self._joined) > 1:
            starts = [(lines[0], item.column) for (_, lines), item in zip(self._sent, items, strict=True)]
            self._sent = [self._sent[at] for at in sorted(range(len(items)), key=starts.__getitem__)]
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
            self._encoded = ",".join([template % tuple(lines) for template, lines in self._sent])
        return self._encoded

    def follow_edit(self, first: int, last: int, shift: int) -> None:
        """Keep showing these until new ones are known, after lines `first` to `last` were replaced."""
        self.found = []
        if shift:
            self._encoded = None
            self._edits.append((first, last, shift))
