"""A document's lines and statements, kept up to date under edits."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.base.text import Edit, replace_lines, split_lines
from hlo_lsp.syntax import fast_path
from hlo_lsp.syntax.lexis import SEPARATOR
from hlo_lsp.syntax.quoting import padded_lines, strings_in
from hlo_lsp.syntax.slow_path import Continues, read_block
from hlo_lsp.syntax.statements import (
    Closing,
    GrammarBlock,
    InstructionText,
    Junk,
    Opening,
    Separator,
    Statement,
    TableRow,
)
from hlo_lsp.syntax.wrappers import PLAIN_START, is_quoted, unwrapped

_line_of = attrgetter("line")
_TABLE_ROW = re.compile(r'[0-9]++ (?:"[^"\\\r\n]*+"|\{[a-z_0-9= ]*+\})[\r\n]*+\Z')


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
        self._is_read = False
        self._wrapped = _wrapped_among(self.lines, 0)

    def read(self) -> None:
        """Find the statements. Until this is called, edits change only the lines."""
        if not self._is_read:
            self.blocks, _ = self._read(0, len(self.lines), 0)
            self.grammar_blocks = [block for block in self.blocks if type(block) is GrammarBlock]
            self._is_read = True

    def wrapped_lines(self) -> list[int]:
        """The lines that `unwrapped` changes."""
        return self._wrapped

    def statements(self) -> list[Statement]:
        return flattened(self.blocks)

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

        rewrapped = self._update_wrapped(first, last, new_lines)
        if not self._is_read:
            return None

        head = self._first_affected(first)
        start_line = min(blocks[head].line, first) if head < len(blocks) else first
        tail = bisect_right(blocks, last, key=_line_of)
        first_grammar_block = bisect_left(self.grammar_blocks, start_line, key=_line_of)
        later_grammar_block = bisect_right(self.grammar_blocks, last, key=_line_of)
        if shift:
            for block in blocks[tail:]:
                block.line += shift
            for block in self.grammar_blocks[later_grammar_block:]:
                for statement in block.statements:
                    statement.line += shift

        added, tail = self._read(start_line, first + len(new_lines), tail)
        removed = blocks[head:tail]
        # The block before the edit was read again only in case the edit continues it.
        if added and removed and removed[0].line < first and _same(added[0], removed[0], first):
            if type(removed[0]) is GrammarBlock and type(added[0]) is GrammarBlock:
                removed[0].reach = added[0].reach
                first_grammar_block += 1
            head, added, removed = head + 1, added[1:], removed[1:]
        blocks[head:tail] = added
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

    def _update_wrapped(self, first: int, last: int, new_lines: list[str]) -> bool:
        """Returns whether the edit may have added the first log prefix, or removed the last."""
        start, end = bisect_left(self._wrapped, first), bisect_right(self._wrapped, last)
        found = _wrapped_among(new_lines, first)
        shift = len(new_lines) - (last + 1 - first)
        self._wrapped[start:] = found + [number + shift for number in self._wrapped[end:]]
        return len(found) != end - start or (bool(found) and len(self._wrapped) < 2 * len(found) + 2)

    def _first_affected(self, line: int) -> int:
        """The index of the first block that an edit starting at `line` may change."""
        index = max(bisect_left(self.blocks, line, key=_line_of) - 1, 0)
        if not self.blocks:
            return index
        limit = self.blocks[index].line
        for block in [b for b in self.grammar_blocks if b.line < limit and b.line + b.reach > line]:
            again = read_block(self.lines, block.line, self._kind, may_continue=False)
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
        lines, kind = self.lines, self._kind
        made: list[Statement] = []
        instruction = fast_path.instruction if self._fast else lambda *_: None
        while number < len(lines):
            if number >= at_least:
                old = bisect_left(self.blocks, number, lo=old, key=_line_of)
                if (
                    old < len(self.blocks)
                    and self.blocks[old].line == number
                    and _stands_alone(self.blocks[old])
                ):
                    return made, old
            line = lines[number]
            if line.isascii() and (statement := instruction(line, number, kind)):
                made.append(statement)
                number += 1
                if not number & 1023:
                    checkpoint()
            elif line == "\n":
                number += 1
            else:
                number = self._read_other(number, made)
        return made, len(self.blocks)

    def _read_other(self, number: int, made: list[Statement]) -> int:
        """Add the block at this line, if there is one, and return the line after it."""
        if is_quoted(self.lines[number]):
            made.append(self._quoted(number))
            return number + 1
        line = unwrapped(self.lines[number])
        statement = self._one_line(line, number)
        if self._fast and not statement:
            statement = fast_path.instruction(line, number, self._kind)
        if statement:
            made.append(statement)
            return number + 1
        content = line.lstrip(" \t\r\n")
        if not content or content.startswith("//"):
            return number + 1
        checkpoint()
        may_continue = bool(made) and type(made[-1]) not in (GrammarBlock, Separator)
        try:
            block = read_block(self.lines, number, self._kind, may_continue)
        except Continues:
            block = read_block(self.lines, made.pop().line, self._kind, may_continue=False)
        made.append(block)
        return _end_line(block)

    def _quoted(self, number: int) -> GrammarBlock:
        """A string's lines are read as a text of their own, and then moved to where they stand."""
        line, block = self.lines[number], GrammarBlock("", number, 0)
        block.statements, block.line_count, block.reach = [], 1, 1
        for string in strings_in(line):
            inner = Source("".join(padded_lines(line, string)), self._kind, self._fast)
            inner.read()
            columns = list(accumulate(map(len, inner.lines), initial=string.start))
            for statement in inner.statements():
                # Only a statement that fills its line may leave its parts to be found later.
                if isinstance(statement, InstructionText | Opening):
                    statement.known_parts = statement.parts
                statement.text = statement.text.replace("\n", " ")
                statement.line, statement.column = number, columns[statement.line] + statement.column
                block.statements.append(statement)
        return block

    def _one_line(self, line: str, number: int) -> Statement | None:
        content = line.strip(" \t\r\n")
        if SEPARATOR.match(content):
            return Separator(content, number, line.index(content))
        if not self._fast:
            return None
        if content == "}":
            return Closing("}", number, line.index("}"))
        if content.endswith("{"):
            return fast_path.opening(line, number)
        return TableRow(content, number, 0) if _TABLE_ROW.match(line) else None


def _wrapped_among(lines: list[str], first: int) -> list[int]:
    is_plain = PLAIN_START.match
    return [
        number
        for number, line in enumerate(lines, first)
        if line and not (is_plain(line) and line.isascii()) and unwrapped(line) is not line
    ]


def _end_line(block: Statement) -> int:
    return block.line + (block.line_count if type(block) is GrammarBlock else 1)


def _stands_alone(block: Statement) -> bool:
    """A grammar block with a mistake at its start may continue whatever now comes before it."""
    return type(block) is not GrammarBlock or not any(
        s.errors or type(s) is Junk for s in block.statements[:1]
    )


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
