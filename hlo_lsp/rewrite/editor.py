"""Collects changes to a document, and lays out the statements that are added or deleted."""

from bisect import bisect_right
from collections import Counter

from hlo_lsp.base.diagnostic import Span
from hlo_lsp.ir.nodes import Computation
from hlo_lsp.rewrite.splices import Splice, clusters, line_starts
from hlo_lsp.syntax.parts import OperandParts, with_percent
from hlo_lsp.syntax.wrappers import unwrapped

_LONGEST_MARGIN = 2000  # A whole module may be on one line, which each change must not scan.


class Editor:
    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._starts = line_starts(lines)
        self.text = "".join(lines)
        self._splices: list[Splice] = []
        self._deleted: list[Splice] = []
        self._names: Counter[tuple[Computation, str]] = Counter()  # New names, and their last suffixes.

    def fresh_name(self, computation: Computation, stem: str) -> str:
        """An unused name, with a `%` if the stem has one."""
        name = bare = stem.removeprefix("%")
        while name in computation.names or (computation, name) in self._names:
            self._names[computation, bare] += 1
            name = f"{bare}.{self._names[computation, bare]}"
        self._names[computation, name] = 0
        return stem.removesuffix(bare) + name

    def redirect(self, operand: OperandParts, name: str) -> None:
        self.replace(with_percent(operand.name), name)

    def replace(self, span: Span, text: str) -> None:
        if span.text != text:
            self._splices.append(Splice(*self._offsets(span), text))

    def delete(self, first: Span, last: Span | None = None) -> None:
        """Delete statements, and their lines unless something else is on them."""
        self._deleted.append(Splice(self._offsets(first)[0], self._offsets(last or first)[1], ""))

    def delete_paragraph(self, first: Span, last: Span) -> None:
        """Also delete one of the two blank lines that would meet."""
        self.delete(first, last)
        start, end, _ = self._deleted[-1]
        above, below = self._line_at(start) - 1, self._line_at(end) + 1
        if not self._starts_line(start) or not self._ends_line(end) or below >= len(self._lines):
            return
        if not any(unwrapped(self._lines[line]).strip() for line in (above, below) if line >= 0):
            spare = below if self._lines[below] else max(above, 0)
            self._splices.append(Splice(self._starts[spare], self._end_of(spare), ""))

    def insert_before(self, statement: Span, new: list[str]) -> None:
        start = self._offsets(statement)[0]
        if self._starts_line(start):
            self._insert_lines(self._starts[self._line_at(start)], start, new)
        else:
            self._splices.append(Splice(start, start, "".join(f"{text} " for text in new)))

    def insert_after(self, statement: Span, new: list[str]) -> None:
        start, end = self._offsets(statement)
        line = self._line_at(end)
        rest = self._rest_of_line(end)
        if self._starts_line(start) and (not rest or rest.startswith("//")) and line + 1 < len(self._lines):
            self._insert_lines(self._end_of(line), start, new)
        else:
            self._splices.append(Splice(end, end, "".join(f" {text}" for text in new)))

    def splices(self) -> list[Splice]:
        """Sorted, and joined where they touch. Insertions at one place keep their order."""
        runs = clusters(self._deleted, lambda end, start: not self.text[end:start].strip(" \t"))
        changes = [*self._splices, *(self._with_space(start, end) for start, end, _ in runs)]
        return [Splice(start, end, "".join(texts)) for start, end, texts in clusters(changes)]

    def _with_space(self, start: int, end: int) -> Splice:
        text = self.text
        if not self._ends_line(end):
            while text.startswith((" ", "\t"), end):
                end += 1
        elif self._starts_line(start):
            start, end = self._starts[self._line_at(start)], self._end_of(self._line_at(end))
            start += text[start] == "\ufeff"
        else:
            while text[start - 1] in " \t":
                start -= 1
        return Splice(start, end, "")

    def _insert_lines(self, at: int, model: int, new: list[str]) -> None:
        """Copies the indentation, log prefix and line end of the statement at `model`."""
        number = self._line_at(model)
        line = self._lines[number]
        margin, line_end = line[: model - self._starts[number]], line[len(line.rstrip("\r\n")) :] or "\n"
        self._splices.append(Splice(at, at, "".join(margin + text + line_end for text in new)))

    def _offsets(self, span: Span) -> tuple[int, int]:
        origin = self._starts[span.anchor.line] + span.anchor.column
        return origin + span.start, origin + span.end

    def _line_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def _end_of(self, line: int) -> int:
        return self._starts[line] + len(self._lines[line])

    def _starts_line(self, offset: int) -> bool:
        start = self._starts[self._line_at(offset)]
        return offset - start < _LONGEST_MARGIN and not unwrapped(self.text[start:offset]).strip()

    def _rest_of_line(self, offset: int) -> str:
        """Only its start, since a line may hold a whole module."""
        return self.text[offset : min(self._end_of(self._line_at(offset)), offset + _LONGEST_MARGIN)].strip()

    def _ends_line(self, offset: int) -> bool:
        is_near = self._end_of(self._line_at(offset)) - offset <= _LONGEST_MARGIN
        return is_near and not self._rest_of_line(offset)
