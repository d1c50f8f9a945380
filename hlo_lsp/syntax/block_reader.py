"""Turns lines into blocks, each in the quickest way that is sure of it."""

import re
from collections.abc import Iterable
from itertools import accumulate

from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.base.text import split_lines
from hlo_lsp.syntax import fast_path, repeated_mistakes, shorthand
from hlo_lsp.syntax.lexis import SEPARATOR, Continues
from hlo_lsp.syntax.paging import TOP
from hlo_lsp.syntax.quoting import padded_lines, strings_in
from hlo_lsp.syntax.statements import Closing, GrammarBlock, InstructionText, Opening, Separator, Statement
from hlo_lsp.syntax.wrappers import is_quoted, unwrapped

_PLAIN_COMMENT = re.compile(r" *+//(?![ \t]*+-----)[^\\]*+\Z")
_OPENING_ENDS = ("{\n", "{\r\n")
_STRIDE = 1024  # Lines between checkpoints.


def flattened(blocks: Iterable[Statement]) -> list[Statement]:
    statements = []
    for block in blocks:
        if type(block) is GrammarBlock:
            statements += block.statements
        else:
            statements.append(block)
    return statements


def end_line(block: Statement) -> int:
    return block.line + (block.line_count if type(block) is GrammarBlock else 1)


class BlockReader:
    """Unless it is `fast`, it leaves everything to the grammar, which the tests hold the rest against."""

    def __init__(self, lines: list[str], kind: type[InstructionText], fast: bool) -> None:
        self._lines, self._kind, self._fast = lines, kind, fast
        self.longest_reach = repeated_mistakes.REACH  # Of any grammar block so far.

    def read(self, number: int, end: int, made: list[Statement]) -> int:
        """Adds the blocks that start from line `number` up to `end`, and returns the line after them."""
        while number < end:
            checkpoint()
            stop = min(number + _STRIDE, end)
            if self._fast:
                number = self._read_usual(number, stop, made)
                if (after := self._read_mistakes(number, stop, made)) > number:
                    number = after
                    continue
            if number < stop:
                number = self._read_other(number, made)
        return number

    def grammar_block(self, number: int, may_continue: bool = False) -> GrammarBlock:
        block = shorthand.read_line(self._lines, number, self._kind) if self._fast else None
        if not block:
            # Importing Lark and building its tables takes longer than reading a small dump does.
            from hlo_lsp.syntax.slow_path import read_block

            block = read_block(self._lines, number, self._kind, may_continue, self._fast)
            repeated_mistakes.remember(self._lines, block)
        self.longest_reach = max(self.longest_reach, block.reach)
        return block

    def _read_usual(self, start: int, stop: int, made: list[Statement]) -> int:
        """Adds the lines that make up most of a dump, and returns the first of another kind."""
        lines, kind, instruction, add = self._lines, self._kind, fast_path.instruction, made.append
        statement: Statement | None
        for number in range(start, stop):
            line = lines[number]
            if len(line) <= 3:
                if line in ("\n", "\r\n"):
                    continue
                statement = Closing("}", number, 0) if line in ("}\n", "}\r\n") else None
            elif line.endswith(_OPENING_ENDS):
                statement = fast_path.plain_opening(line, number)
            else:
                statement = instruction(line, number, kind) if line.isascii() else None
            if statement:
                add(statement)
            elif not _PLAIN_COMMENT.match(line):
                return number
        return stop

    def _read_mistakes(self, number: int, stop: int, made: list[Statement]) -> int:
        """Adds broken lines of the kinds that were met before, and returns the line after them."""
        while number < stop and (block := repeated_mistakes.recall(self._lines, number, self._kind)):
            made.append(block)
            number += block.line_count
        return number

    def _read_other(self, number: int, made: list[Statement]) -> int:
        """Adds the block at this line, if there is one, and returns the line after it."""
        written = self._lines[number]
        if is_quoted(written):
            made.append(self._quoted(number))
            return number + 1
        line = unwrapped(written)
        content = line.strip(" \t\r\n")
        statement: Statement | None = None
        if SEPARATOR.match(content):
            statement = Separator(content, number, line.index(content))
        elif not content or content.startswith("//"):
            return number + 1
        elif self._fast:
            statement = fast_path.other(line, number)
            was_tried = line is written and line.isascii() and not line.endswith(_OPENING_ENDS)
            if not statement and not was_tried:
                statement = fast_path.instruction(line, number, self._kind)
        if statement:
            made.append(statement)
            return number + 1
        may_continue = bool(made) and type(made[-1]) not in (GrammarBlock, Separator)
        try:
            block = self.grammar_block(number, may_continue)
        except Continues:
            block = self.grammar_block(made.pop().line)
        made.append(block)
        return end_line(block)

    def _quoted(self, number: int) -> GrammarBlock:
        """A string's lines are read as a text of their own, and then moved to where they stand."""
        line, statements = self._lines[number], []
        for string in strings_in(line):
            lines, blocks = split_lines("".join(padded_lines(line, string))), list[Statement]()
            BlockReader(lines, self._kind, self._fast).read(0, len(lines), blocks)
            columns = list(accumulate(map(len, lines), initial=string.start))
            for statement in flattened(blocks):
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
