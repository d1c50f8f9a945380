"""Sorts edits by module, so that a module can be read without the rest of its file."""

from bisect import bisect_right
from itertools import pairwise

from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.diagnostic import Diagnostic
from hlo_lsp.base.grouping import grouped
from hlo_lsp.base.text import Edit
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Module
from hlo_lsp.rewrite.splices import LineEdit, as_line_edits
from hlo_lsp.syntax.lexis import names_in
from hlo_lsp.syntax.statements import Header, Separator
from hlo_lsp.syntax.wrappers import unwrapped

_NEIGHBOUR = "// -----\n"  # Stands for the module above or below.


class Section(NamedTuple):
    """Lines that read on their own as they do in the file. Edits and changes have the file's positions."""

    modules: list[Module]
    first: int
    lines: list[str]
    edits: list[Edit]
    changes: list[LineEdit]

    def holds(self, line: int) -> bool:
        return self.modules[0].first_line <= line < self.modules[-1].end_line


def whole_file(document: Document, edits: list[Edit]) -> Section:
    return Section(document.modules, 0, document.lines, edits, [])


def sections(document: Document, edits: list[Edit], mends: Diagnostic | None) -> list[Section] | None:
    """One for each module that has an edit or the diagnostic. None if an edit may reach another module."""
    modules, lines = document.modules, document.lines
    if not modules:
        return None
    bounds = [*(_first_line(lines, module) for module in modules), len(lines)]
    by_number = grouped(edits, lambda edit: bisect_right(bounds, edit.range.start.line, hi=len(modules)) - 1)
    if mends:
        by_number.setdefault(bisect_right(bounds, mends.range.start.line, hi=len(modules)) - 1, [])
    found = []
    for number, own in paced(sorted(by_number.items())):
        module, first, end = modules[number], bounds[number], bounds[number + 1]
        changes = list(as_line_edits(lines, own))
        if any(change.end > end or _may_run_on(lines, change) for change in changes):
            return None
        if len(modules) > 1 and (
            _shares_line(modules, number) or any(_may_move_bounds(document, each) for each in changes)
        ):
            return None
        if module is not modules[-1] and changes and _is_past_separator(document, module, changes[-1]):
            return None
        above = [_NEIGHBOUR] if first > 0 else []
        below = [_NEIGHBOUR, ""] if end < len(lines) else []
        found.append(Section([module], first - len(above), above + lines[first:end] + below, own, changes))
    return found


def _first_line(lines: list[str], module: Module) -> int:
    """Removing the first computation may remove a blank line above it."""
    first = module.first_line
    while first and not module.header and not unwrapped(lines[first - 1]).strip():
        first -= 1
    return first


def _shares_line(modules: list[Module], number: int) -> bool:
    """Whether it shares a line with the module above or below, as modules in strings may."""
    pairs = pairwise(modules[max(number - 1, 0) : number + 2])
    return any(_last_line(one) >= other.first_line for one, other in pairs)


def _last_line(module: Module) -> int:
    last = module.computations[-1] if module.computations else None
    statement = last and (last.closing or next(reversed(last.instructions), None))
    return statement.whole.range.end.line if statement else module.first_line


def _is_past_separator(document: Document, module: Module, change: LineEdit) -> bool:
    """A statement that is written there would belong to the next module."""
    last = _last_line(module)
    return change.first > last and Separator in map(type, document.source.between(last, change.first))


def _may_move_bounds(document: Document, change: LineEdit) -> bool:
    """Whether it touches a separator, or takes a header away."""
    first, end, text = change
    statements = document.source.between(first, end - 1) if first < end else []
    kinds = set(map(type, statements))
    return Separator in kinds or (Header in kinds and names_in(text)[:1] != ["HloModule"])


def _may_run_on(lines: list[str], change: LineEdit) -> bool:
    """Whether it may open or close a comment or a string, and so change how any later line is read."""
    old, new = (
        (text.count("/*") - text.count("*/"), text.count('"') % 2)
        for text in ("".join(lines[change.first : change.end]), change.text)
    )
    return old != new
