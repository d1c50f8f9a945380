"""Converts between columns in code points and the client's position encoding."""

from typing import Any

from lsprotocol import types

from hlo_lsp.base.text import Position, Range, clamp

Json = dict[str, Any]


class Positions:
    def __init__(self, lines: list[str], encoding: str) -> None:
        self._lines = lines
        self._codec, self._unit = {"utf-8": ("utf-8", 1), "utf-32": ("", 4)}.get(encoding, ("utf-16-le", 2))

    def position(self, given: types.Position) -> Position:
        """A position that is out of range moves to the nearest that exists."""
        column = given.character
        line = self._lines[given.line] if given.line < len(self._lines) else ""
        if self._codec and not line.isascii():
            data = line[:column].encode(self._codec, "surrogatepass")[: column * self._unit]
            if self._unit == 1:
                column = sum(not 0x80 <= byte < 0xC0 for byte in data)
            else:
                column = len(data.decode(self._codec, "surrogatepass"))
        return clamp(self._lines, Position(given.line, column))

    def range(self, given: types.Range) -> Range:
        return Range(*sorted((self.position(given.start), self.position(given.end))))

    def character(self, line_number: int, column: int) -> int:
        """A column as the client counts it."""
        line = self._lines[line_number] if line_number < len(self._lines) else ""
        if not self._codec or line.isascii():
            return column
        return len(line[:column].encode(self._codec, "surrogatepass")) // self._unit

    def lsp_position(self, position: Position) -> types.Position:
        return types.Position(position.line, self.character(*position))

    def json_range(self, place: Range) -> Json:
        """For long replies: plain data is written out ten times as fast as lsprotocol's classes."""
        start, end = place
        return {
            "start": {"line": start.line, "character": self.character(*start)},
            "end": {"line": end.line, "character": self.character(*end)},
        }
