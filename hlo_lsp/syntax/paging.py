"""Line numbers that an edit can move without visiting every statement below it.

A statement counts its line from an origin, which is usually a page of some 256 lines. A new line
renumbers the rest of its own page, and then only the later pages themselves.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import attrgetter
from typing import Protocol

PAGE_LINES = 256  # Python shares the numbers up to here, so a row takes no memory.
_line_of = attrgetter("line")


class LineOrigin(Protocol):
    @property
    def line(self) -> int: ...


class Placed(LineOrigin, Protocol):
    origin: LineOrigin
    row: int


class Page:
    __slots__ = ("line",)

    def __init__(self, line: int) -> None:
        self.line = line


TOP = Page(0)  # It never moves.


class Pages:
    """Of statements that are in line order, and that each start a line of their own."""

    def __init__(self, pages: list[Page]) -> None:
        self._pages = pages

    def shift(self, statements: Sequence[Placed], first: int, after_line: int, by: int) -> None:
        """Moves the statements from index `first` on, which are those below `after_line`."""
        for index in range(first, len(statements)):
            if statements[index].origin.line > after_line:
                break
            statements[index].row += by
        start = bisect_right(self._pages, after_line, key=_line_of)
        # Those that begin among the deleted lines would now be out of order.
        gone = bisect_right(self._pages, after_line + by, key=_line_of) if by < 0 else start
        for page in self._pages[start:]:
            page.line += by
        del self._pages[gone:start]

    def lay_out(self, statements: Sequence[Placed], start: int, end: int) -> None:
        """Gives pages to the new statements from `start` to `end`, and to the old ones on their pages."""
        page = statements[start - 1].origin if start else None
        while start and statements[start - 1].origin is page:
            start -= 1
        page = statements[end].origin if end < len(statements) else None
        while end < len(statements) and statements[end].origin is page:
            end += 1
        low = bisect_left(self._pages, statements[start].origin.line, key=_line_of) if start else 0
        high = len(self._pages)
        if end < len(statements):
            high = bisect_left(self._pages, statements[end].origin.line, key=_line_of)
        pages = []
        for first in range(start, end, PAGE_LINES):
            pages.append(page := Page(top := statements[first].line))
            for each in statements[first : min(first + PAGE_LINES, end)]:
                each.row += each.origin.line - top
                each.origin = page
        self._pages[low:high] = pages
