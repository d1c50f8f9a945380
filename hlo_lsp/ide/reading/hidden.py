"""What reading mode hides."""

from collections.abc import Collection, Iterator
from typing import get_args

from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.document import Document
from hlo_lsp.syntax.clutter import Clutter, clutter_in
from hlo_lsp.syntax.offsets import line_range

KINDS: tuple[Clutter, ...] = get_args(Clutter)


class Hidden(NamedTuple):
    line: int
    start: int
    end: int
    kind: Clutter


def hidden_ranges(
    document: Document, first_line: int, last_line: int, kinds: Collection[str] = KINDS
) -> list[Hidden]:
    """In order, and none overlaps another. Editors hide within a line, so a longer span is cut up."""
    found: list[Hidden] = []
    for each in sorted(_pieces(document, first_line, last_line, kinds)):
        # An instruction that is written inside another is found twice.
        if not found or (each.line, each.start) >= (found[-1].line, found[-1].end):
            found.append(each)
    return found


def _pieces(document: Document, first_line: int, last_line: int, kinds: Collection[str]) -> Iterator[Hidden]:
    for statement in paced(document.statements_between(first_line, last_line)):
        for span, kind in clutter_in(statement):
            if kind not in kinds:
                continue
            start, end = line_range(span)
            for line in range(max(start.line, first_line), min(end.line, last_line) + 1):
                first = start.column if line == start.line else 0
                last = end.column if line == end.line else len(document.lines[line].rstrip("\r\n"))
                if first < last:
                    yield Hidden(line, first, last, kind)


def table_blocks(document: Document, first_line: int, last_line: int) -> list[tuple[int, int]]:
    """The first and last line of the stack-frame tables, for each module that touches the lines."""
    return [
        (module.tables[0].line, module.tables[-1].line)
        for module in document.modules
        if module.tables and module.first_line <= last_line and module.end_line > first_line
    ]
