"""A document's lines and statements, kept up to date under edits."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.base.text import Edit, replace_lines, split_lines
from hlo_lsp.syntax import fast_path, repeated_mistakes, shorthand
from hlo_lsp.syntax.ignores import IGNORE_MARK
from hlo_lsp.syntax.lexis import SEPARATOR, STATEMENT_START, Continues
from hlo_lsp.syntax.line_sets import LineSet, find_wrapped, holding
from hlo_lsp.syntax.paging import TOP, Pages
from hlo_lsp.syntax.quoting import padded_lines, strings_in
from hlo_lsp.syntax.statements import (
    Closing,
    GrammarBlock,
    InstructionText,
    Junk,
    Opening,
    Separator,
    Statement,
)
from hlo_lsp.syntax.wrappers import is_quoted, unwrapped

_line_of = attrgetter("line")
_PLAIN_COMMENT = re.compile(r" *+//(?![ \t]*+-----)[^\\]*+\Z")
_STRIDE = 1024  # Lines between checkpoints.


class Change(NamedTuple):
    """Statements that an edit replaced, and their neighbours."""

    removed: list[Statement]
    added: list[Statement]
    before: Statement | None
    after: Statement | None


def flattened(blocks: Iterable[Statement]) -> list[Statement]:
    statements = []
    for block in blocks:
        if type(block) is GrammarBlock:
            statements += block.statements
        else:
            statements.append(block)
    return statements


class Source:
    """`blocks` are in line order: a statement that fills one line, or a `GrammarBlock` of several.

    A block depends only on its own lines and those it looked ahead at, never on earlier ones,
    so after an edit reading can stop at the first block that starts where an old one did.
    """

    def __init__(self, text: str, kind: type[InstructionText] = InstructionText, fast: bool = True) -> None:
        self.lines = split_lines(text)
        self._kind = kind
        self._fast = fast
        self.blocks: list[Statement] = []
        self.grammar_blocks: list[GrammarBlock] = []
        self._pages = Pages()
        self._longest_reach = repeated_mistakes.REACH  # Of any grammar block so far.
        self._is_read = False
        self._wrapped = LineSet(find_wrapped, self.lines)
        self.check_lines = holding("CHECK", text, self.lines)  # They may be FileCheck's directives.
        self.ignore_lines = holding(IGNORE_MARK, text, self.lines)

    def read(self) -> None:
        """Find the statements. Until this is called, edits change only the lines."""
        if not self._is_read:
            self.blocks, _ = self._read(0, len(self.lines), 0)
            self.grammar_blocks = [block for block in self.blocks if type(block) is GrammarBlock]
            self._pages.lay_out(self.blocks, 0, len(self.blocks))
            self._is_read = True

    def wrapped_lines(self) -> list[int]:
        """The lines that `unwrapped` changes."""
        return self._wrapped.numbers

    def statements(self) -> list[Statement]:
        return flattened(self.blocks) if self.grammar_blocks else self.blocks[:]

    def between(self, first_line: int, last_line: int) -> list[Statement]:
        """The statements of the blocks that touch those lines."""
        start = bisect_right(self.blocks, first_line, key=_line_of) - 1
        if start < 0 or _end_line(self.blocks[start]) <= first_line:
            start += 1
        return flattened(self.blocks[start : bisect_right(self.blocks, last_line, key=_line_of)])

    def apply(self, edit: Edit) -> Change | None:
        """None if the edit may have changed what any statement means."""
        blocks = self.blocks
        first, last, new_lines = replace_lines(self.lines, edit)
        shift = len(new_lines) - (last + 1 - first)

        self.check_lines.replace(first, last, new_lines)
        self.ignore_lines.replace(first, last, new_lines)
        lost, gained = self._wrapped.replace(first, last, new_lines)
        # The edit may have added the first log prefix, or removed the last.
        rewrapped = lost != gained or (gained and len(self._wrapped.numbers) < 2 * gained + 2)
        if not self._is_read:
            return None

        head = self._first_affected(first)
        start_line = min(blocks[head].line, first) if head < len(blocks) else first
        tail = bisect_right(blocks, last, key=_line_of)
        first_grammar_block = bisect_left(self.grammar_blocks, start_line, key=_line_of)
        if shift:
            self._pages.shift(blocks, tail, last, shift)

        added, tail = self._read(start_line, first + len(new_lines), tail)
        removed = blocks[head:tail]
        # The block before the edit was read again only in case the edit continues it.
        if added and removed and removed[0].line < first and _same(added[0], removed[0], first):
            if type(removed[0]) is GrammarBlock and type(added[0]) is GrammarBlock:
                removed[0].reach = added[0].reach
                first_grammar_block += 1
            head, added, removed = head + 1, added[1:], removed[1:]
        blocks[head:tail] = added
        self._pages.lay_out(blocks, head, head + len(added))
        old_grammar_blocks = sum(type(block) is GrammarBlock for block in removed)
        self.grammar_blocks[first_grammar_block : first_grammar_block + old_grammar_blocks] = [
            b for b in added if type(b) is GrammarBlock
        ]
        if rewrapped:
            return None
        before, after = (
            flattened(blocks[head - 1 : head]),
            flattened(blocks[head + len(added) : head + len(added) + 1]),
        )
        return Change(
            flattened(removed), flattened(added), before[-1] if before else None, after[0] if after else None
        )

    def _first_affected(self, line: int) -> int:
        """The index of the first block that an edit starting at `line` may change."""
        index = max(bisect_left(self.blocks, line, key=_line_of) - 1, 0)
        if not self.blocks:
            return index
        limit = self.blocks[index].line
        start, end = (
            bisect_left(self.grammar_blocks, each, key=_line_of)
            for each in (line - self._longest_reach, limit)
        )
        for block in [b for b in self.grammar_blocks[start:end] if b.line + b.reach > line]:
            again = self._read_block(block.line, may_continue=False)
            if not _same(again, block, line):
                index = bisect_left(self.blocks, block.line, key=_line_of)
                break
            block.reach = again.reach
        # A grammar block may have become a continuation of the one-line statement before it.
        if (
            index
            and type(self.blocks[index]) is GrammarBlock
            and type(self.blocks[index - 1]) is not GrammarBlock
        ):
            index -= 1
        return index

    def _read(self, number: int, at_least: int, old: int) -> tuple[list[Statement], int]:
        """Read from line `number` past `at_least`, until an old block at or after index `old` fits."""
        lines = self.lines
        made: list[Statement] = []
        while number < len(lines):
            if number >= at_least:
                old = bisect_left(self.blocks, number, lo=old, key=_line_of)
                if (
                    old < len(self.blocks)
                    and self.blocks[old].line == number
                    and _stands_alone(self.blocks[old])
                ):
                    return made, old
            checkpoint()
            stop = min(max(at_least, number + 1), number + _STRIDE, len(lines))
            if self._fast:
                number = self._read_usual(number, stop, made)
            if number < stop:
                number = self._read_mistakes(number, stop, made) or self._read_other(number, made)
        return made, len(self.blocks)

    def _read_mistakes(self, start: int, stop: int, made: list[Statement]) -> int:
        """Add broken lines of the kinds that were met before. Returns the line after them, or 0 for none."""
        number = start
        while (
            self._fast
            and number < stop
            and (block := repeated_mistakes.recall(self.lines, number, self._kind))
        ):
            made.append(block)
            number += block.line_count
        return number if number > start else 0

    def _read_usual(self, start: int, stop: int, made: list[Statement]) -> int:
        """Add the lines that make up most of a dump, and return the first of another kind."""
        lines, kind, instruction, add = self.lines, self._kind, fast_path.instruction, made.append
        statement: Statement | None
        for number in range(start, stop):
            line = lines[number]
            if line == "\n":
                continue
            if line == "}\n":
                statement = Closing("}", number, 0)
            elif line[-2:] == "{\n":
                statement = fast_path.plain_opening(line, number)
            else:
                statement = instruction(line, number, kind) if line.isascii() else None
            if statement:
                add(statement)
            elif not _PLAIN_COMMENT.match(line):
                return number
        return stop

    def _read_other(self, number: int, made: list[Statement]) -> int:
        """Add the block at this line, if there is one, and return the line after it."""
        if is_quoted(self.lines[number]):
            made.append(self._quoted(number))
            return number + 1
        line = unwrapped(self.lines[number])
        content = line.strip(" \t\r\n")
        statement: Statement | None = None
        if SEPARATOR.match(content):
            statement = Separator(content, number, line.index(content))
        elif not content or content.startswith("//"):
            return number + 1
        elif self._fast:
            statement = fast_path.other(line, number)
            was_tried = line is self.lines[number] and line.isascii() and not line.endswith("{\n")
            if not statement and not was_tried:
                statement = fast_path.instruction(line, number, self._kind)
        if statement:
            made.append(statement)
            return number + 1
        may_continue = bool(made) and type(made[-1]) not in (GrammarBlock, Separator)
        try:
            block = self._read_block(number, may_continue)
        except Continues:
            block = self._read_block(made.pop().line, may_continue=False)
        made.append(block)
        return _end_line(block)

    def _read_block(self, number: int, may_continue: bool) -> GrammarBlock:
        block = shorthand.read_line(self.lines, number, self._kind) if self._fast else None
        if not block:
            # Importing Lark and building its tables takes longer than reading a small dump does.
            from hlo_lsp.syntax.slow_path import read_block

            block = read_block(self.lines, number, self._kind, may_continue, self._fast)
            repeated_mistakes.remember(self.lines, block)
        self._longest_reach = max(self._longest_reach, block.reach)
        return block

    def _quoted(self, number: int) -> GrammarBlock:
        """A string's lines are read as a text of their own, and then moved to where they stand."""
        line, statements = self.lines[number], []
        for string in strings_in(line):
            inner = Source("".join(padded_lines(line, string)), self._kind, self._fast)
            inner.read()
            columns = list(accumulate(map(len, inner.lines), initial=string.start))
            for statement in inner.statements():
                # Only a statement that fills its line may leave its parts to be found later.
                if isinstance(statement, InstructionText):
                    statement.stored_parts = statement.parts
                elif isinstance(statement, Opening):
                    statement.known_parts = statement.parts
                statement.text = statement.text.replace("\n", " ")
                statement.column += columns[statement.line]
                statement.origin, statement.row = TOP, number
                statements.append(statement)
        return GrammarBlock(number, statements, 1, 1)


def _end_line(block: Statement) -> int:
    return block.line + (block.line_count if type(block) is GrammarBlock else 1)


def _stands_alone(block: Statement) -> bool:
    """A grammar block with a mistake at its start may continue whatever now comes before it."""
    first = block.statements[0] if type(block) is GrammarBlock and block.statements else None
    return not first or not (first.errors or type(first) is Junk) or bool(STATEMENT_START.match(first.text))


def _same(new: Statement, old: Statement, edited_line: int) -> bool:
    """Whether a block that ends before the edit reads as it did."""
    if (
        type(new) is not type(old)
        or new.line != old.line
        or not _end_line(new) == _end_line(old) <= edited_line
    ):
        return False
    return _summary(new) == _summary(old)


def _summary(block: Statement) -> list[object]:
    return [
        (type(s), s.text, s.line, s.column, [(e.message, e.span[1:], len(e.replacements)) for e in s.errors])
        for s in flattened([block])
    ]
