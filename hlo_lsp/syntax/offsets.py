"""Between positions in the document and offsets in a statement's text."""

from bisect import bisect_right

from hlo_lsp.base.diagnostic import Anchor, Span
from hlo_lsp.base.text import LINE_END, Position, Range


class Offsets:
    """For many spans of one statement: `Span.range` reads the text from its start each time."""

    def __init__(self, statement: Anchor) -> None:
        self._statement = statement
        self._line_starts = [0, *(end.end() for end in LINE_END.finditer(statement.text))]

    def position(self, offset: int) -> Position:
        row = bisect_right(self._line_starts, offset) - 1
        column = offset - self._line_starts[row] if row else offset + self._statement.column
        return Position(self._statement.line + row, column)

    def range(self, span: Span) -> Range:
        return Range(self.position(span.start), self.position(span.end))

    def offset(self, position: Position) -> int:
        """Negative before the statement, and past its text's length after it."""
        row = position.line - self._statement.line
        if not 0 <= row < len(self._line_starts):
            return -1 if row < 0 else len(self._statement.text) + 1
        return self._line_starts[row] + position.column if row else position.column - self._statement.column


def line_range(span: Span) -> Range:
    """`span.range`, quickly if it is on its statement's first line."""
    anchor, start, end = span
    if anchor.text.find("\n", 0, end) >= 0 or anchor.text.find("\r", 0, end) >= 0:
        return span.range
    return Range(Position(anchor.line, anchor.column + start), Position(anchor.line, anchor.column + end))
