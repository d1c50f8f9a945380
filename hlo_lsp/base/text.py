"""Places in a document. Lines and columns count from 0, and columns count code points."""

from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple

# LSP's line ends. `str.splitlines` would also split on form feed and U+2028.
LINE_END = regex(r"\r\n?|\n")
_LINE = regex(r"[^\r\n]*+(?:\r\n?|\n)")


class Position(NamedTuple):
    line: int
    column: int

    def after(self, text: str) -> "Position":
        """Where `text` ends if it starts here."""
        last = max(text.rfind("\n"), text.rfind("\r"))
        if last < 0:
            return Position(self.line, self.column + len(text))
        breaks = text.count("\n") + text.count("\r") - text.count("\r\n")
        return Position(self.line + breaks, len(text) - last - 1)


class Range(NamedTuple):
    start: Position
    end: Position


class Edit(NamedTuple):
    """Replace `range` by `text`. The edits of one list refer to the same text and do not overlap."""

    range: Range
    text: str


def split_lines(text: str) -> list[str]:
    """Lines with their ends kept. The last has no end, and may be empty."""
    # `find` is several times quicker than a pattern, or `splitlines`, to pass over a long line.
    if "\r" not in text or text.count("\r") == text.count("\r\n"):
        lines, start = [], 0
        while end := text.find("\n", start) + 1:
            lines.append(text[start:end])
            start = end
        lines.append(text[start:])
        return lines
    tail = max(text.rfind("\n"), text.rfind("\r")) + 1
    return [*_LINE.findall(text, 0, tail), text[tail:]]


def clamp(lines: list[str], position: Position) -> Position:
    """The nearest position that exists: LSP reads one past an end as that end."""
    if position.line >= len(lines):
        return Position(len(lines) - 1, len(lines[-1]))
    line = max(position.line, 0)
    return Position(line, max(0, min(position.column, len(lines[line].rstrip("\r\n")))))


def replace_lines(lines: list[str], edit: Edit) -> tuple[int, int, list[str]]:
    """Apply an edit in place. Returns the first and last line that it replaced, and the new ones."""
    start, end = sorted(clamp(lines, position) for position in edit.range)
    first, last = start.line, end.line
    text = lines[first][: start.column] + edit.text + lines[last][end.column :]
    if text.startswith("\n") and first and lines[first - 1].endswith("\r"):  # Now one line end.
        first -= 1
        text = lines[first] + text
    new_lines = split_lines(text)
    if last < len(lines) - 1:
        new_lines.pop()
    lines[first : last + 1] = new_lines
    return first, last, new_lines


def text_between(lines: list[str], start: Position, end: Position) -> str:
    if start.line == end.line:
        return lines[start.line][start.column : end.column]
    middle = "".join(lines[start.line + 1 : end.line])
    return lines[start.line][start.column :] + middle + lines[end.line][: end.column]


def apply_edits(lines: list[str], edits: list[Edit]) -> str:
    """The text after `edits`; insertions at one place keep their order."""
    pieces, done = [], Position(0, 0)
    for (start, end), text in sorted(edits, key=lambda edit: edit.range):
        if start < done:
            raise ValueError(f"edits overlap at line {start.line + 1}")
        pieces += [text_between(lines, done, start), text]
        done = end
    pieces.append(text_between(lines, done, Position(len(lines) - 1, len(lines[-1]))))
    return "".join(pieces)
