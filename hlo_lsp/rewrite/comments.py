"""Gives each comment of a module to the instruction or computation that it is about."""

from bisect import bisect_left

from hlo_lsp.base.text import Position
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Module
from hlo_lsp.rewrite.draft import Node
from hlo_lsp.syntax.lexis import SEPARATOR
from hlo_lsp.syntax.spacing import comments_in


class Comments:
    """One belongs to the statement that it is in or beside, or else to the next."""

    def __init__(self, document: Document, module: Module) -> None:
        self.before: list[str] = []
        self.after: list[str] = []
        self.of_nodes: dict[Node, tuple[str, ...]] = {}
        # What surrounds a module in a log or a page is no comment, whatever it looks like.
        text = "" if module.wrapped else "".join(document.lines[module.first_line : module.end_line])
        found = comments_in(text)
        ends = _ends(module) if found else []
        place, done = Position(module.first_line, 0), 0
        for offset, comment in found:
            place, done = place.after(text[done:offset]), offset
            following = bisect_left(ends, place.line, key=lambda end: end[0])
            if SEPARATOR.match(comment):
                continue
            if module.header and place.line <= module.header.line:
                self.before.append(comment)
            elif following == len(ends):
                self.after.append(comment)
            else:
                node = ends[following][1]
                self.of_nodes[node] = (*self.of_nodes.get(node, ()), comment)


def _ends(module: Module) -> list[tuple[int, Node]]:
    """The line on which each instruction ends, and each computation's opening."""
    found: list[tuple[int, Node]] = []
    for computation in module.computations:
        found += [(computation.opening.whole.range.end.line, computation)] if computation.opening else []
        found += [
            (each.whole.range.end.line, each) for each in computation.instructions if not each.anonymous
        ]
    return sorted(found, key=lambda end: end[0])
