"""A dump without its clutter, in parts that are small enough for any editor.

A part is a run of whole lines, so only columns need to be mapped. The document must not change.
"""

from bisect import bisect_right
from itertools import accumulate, groupby
from operator import attrgetter

from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.text import Position
from hlo_lsp.base.wording import shortened
from hlo_lsp.ide.reading.hidden import hidden_ranges
from hlo_lsp.ir.document import Document

# VS Code stops colouring at 20 MiB or 300,000 lines.
PART_CHARACTERS = 8_000_000
_PART_LINES = 100_000


class Condensed:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._openings = sorted(
            (computation.opening.line, computation.name)
            for module in document.modules
            for computation in paced(module.computations)
            if computation.opening and computation.has_written_name
        )
        self.parts = self._cut()

    def _cut(self) -> list[range]:
        """A computation is cut only if that keeps a part from being less than a quarter full."""
        count = len(self._document.lines)
        offsets = [0, *accumulate(map(len, self._document.lines))]
        parts: list[range] = []
        start = 0
        while start < count:
            fitting = bisect_right(offsets, offsets[start] + PART_CHARACTERS) - 1
            end = max(start + 1, min(fitting, start + _PART_LINES))
            if end < count and (before := self._openings_before(end + 1)):
                opening = self._openings[before - 1][0]
                end = opening if opening > start + (end - start) // 4 else end
            parts.append(range(start, end))
            start = end
        return parts or [range(1)]

    def _openings_before(self, line: int) -> int:
        return bisect_right(self._openings, (line, ""))

    def part_at(self, line: int) -> int:
        return bisect_right(self.parts, line, key=attrgetter("start")) - 1

    def title(self, part: int) -> str:
        lines = self.parts[part]
        inside = self._openings[self._openings_before(lines.start) : self._openings_before(lines.stop)]
        names = dict.fromkeys(shortened(name, 40) for _, name in (*inside[:1], *inside[-1:]))
        title = f"Part {part + 1} of {len(self.parts)}: lines {lines.start + 1:,} to {lines.stop:,}"
        return f"{title}, {' to '.join(names)}" if names else title

    def text(self, part: int) -> str:
        shown = self.parts[part]
        lines = self._document.lines[shown.start : shown.stop]
        ranges = hidden_ranges(self._document, shown.start, shown.stop - 1)
        for line, hidden in groupby(ranges, attrgetter("line")):
            text = lines[line - shown.start]
            edges = [edge for each in hidden for edge in (each.start, each.end)]
            kept = zip([0, *edges[1::2]], [*edges[::2], len(text)], strict=True)
            lines[line - shown.start] = "".join(text[start:end] for start, end in kept)
        return "".join(lines)

    def shown_before(self, position: Position) -> str:
        """What is shown of the line, up to the position."""
        line, column = position
        text, at, kept = "".join(self._document.lines[line : line + 1]), 0, []
        for hidden in hidden_ranges(self._document, line, line) if column else ():
            if hidden.start < column:
                kept.append(text[at : hidden.start])
                at = hidden.end
        return "".join([*kept, text[at:column]])

    def in_dump(self, line: int, shown_column: int) -> Position:
        """A column at which something is left out belongs to the text after that."""
        column = shown_column
        for hidden in hidden_ranges(self._document, line, line):
            if hidden.start <= column:
                column += hidden.end - hidden.start
        return Position(line, column)
