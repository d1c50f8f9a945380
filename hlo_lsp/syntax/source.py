"""A document's lines and statements, kept up to date under edits."""

from bisect import bisect_left, bisect_right
from functools import partial
from operator import attrgetter

from hlo_lsp.base.text import Edit, clamp, replace_lines, split_lines, text_between
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.syntax.block_reader import BlockReader, end_line, flattened, may_be_continued
from hlo_lsp.syntax.ignores import IGNORE_MARK
from hlo_lsp.syntax.lexis import STATEMENT_START, Continues
from hlo_lsp.syntax.line_sets import LineSet, find_wrapped, holding
from hlo_lsp.syntax.paging import Pages
from hlo_lsp.syntax.statements import (
    GrammarBlock,
    InstructionText,
    Junk,
    Statement,
)

_line_of = attrgetter("line")


class Change(NamedTuple):
    """Statements that an edit replaced, and their neighbours."""

    removed: list[Statement]
    added: list[Statement]
    before: Statement | None
    after: Statement | None


class Source:
    """`blocks` are in line order: a statement that fills one line, or a `GrammarBlock` of several.

    A block depends only on its own lines and those it looked ahead at, never on earlier ones,
    so after an edit reading can stop at the first block that starts where an old one did.
    """

    def __init__(self, text: str, kind: type[InstructionText] = InstructionText, fast: bool = True) -> None:
        self.lines = split_lines(text)
        self.size = len(text)
        self._new_reader = partial(BlockReader, self.lines, kind, fast)
        self.blocks: list[Statement] = []
        self.grammar_blocks: list[GrammarBlock] = []
        self._pages = Pages([])
        self._longest_reach = 0  # Of any grammar block so far.
        self._is_read = False
        self._wrapped = LineSet(find_wrapped, [])
        self.check_lines = holding("CHECK", text, self.lines)  # They may be FileCheck's directives.
        self.run_lines = holding("RUN:", text, self.lines)  # They may be lit's commands.
        self.ignore_lines = holding(IGNORE_MARK, text, self.lines)

    def read(self, like: "Source | None" = None) -> None:
        """Find the statements. Until this is called, edits change only the lines.

        The lines that the text shares with `like` are not read again.
        """
        if not self._is_read:
            reader = self._new_reader(like.blocks if like else ())
            reader.read(0, len(self.lines))
            self.blocks, self.grammar_blocks, self._pages = (
                reader.blocks,
                reader.grammar_blocks,
                Pages(reader.pages),
            )
            self._note_reach(self.grammar_blocks)
            unusual = reader.unusual_lines
            self._wrapped.numbers = [unusual[n] for n in find_wrapped([self.lines[each] for each in unusual])]
            self._is_read = True

    def wrapped_lines(self) -> list[int]:
        """The lines that `unwrapped` changes."""
        return self._wrapped.numbers

    def statements(self) -> list[Statement]:
        return flattened(self.blocks) if self.grammar_blocks else self.blocks[:]

    def between(self, first_line: int, last_line: int) -> list[Statement]:
        """The statements of the blocks that touch those lines."""
        start = bisect_right(self.blocks, first_line, key=_line_of) - 1
        if start < 0 or end_line(self.blocks[start]) <= first_line:
            start += 1
        return flattened(self.blocks[start : bisect_right(self.blocks, last_line, key=_line_of)])

    def apply(self, edit: Edit) -> Change | None:
        """None if the edit may have changed what any statement means."""
        blocks = self.blocks
        start, end = sorted(clamp(self.lines, each) for each in edit.range)
        self.size += len(edit.text) - len(text_between(self.lines, start, end))
        first, last, new_lines = replace_lines(self.lines, edit)
        shift = len(new_lines) - (last + 1 - first)

        self.check_lines.replace(first, last, new_lines)
        self.run_lines.replace(first, last, new_lines)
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
            at = bisect_left(self.blocks, block.line, key=_line_of)
            if not self._reads_the_same(block, self.blocks[at - 1] if at else None, line):
                index = at
                break
        # A grammar block may have become a continuation of the one-line statement before it.
        if (
            index
            and type(self.blocks[index]) is GrammarBlock
            and type(self.blocks[index - 1]) is not GrammarBlock
        ):
            index -= 1
        return index

    def _reads_the_same(self, block: GrammarBlock, previous: Statement | None, edited_line: int) -> bool:
        try:
            again = self._new_reader().grammar_block(block.line, may_be_continued(previous))
        except Continues:
            return False
        block.reach = again.reach
        self._note_reach([block])
        return _same(again, block, edited_line)

    def _note_reach(self, blocks: list[GrammarBlock]) -> None:
        self._longest_reach = max([self._longest_reach, *(block.reach for block in blocks)])

    def _read(self, number: int, at_least: int, old: int) -> tuple[list[Statement], int]:
        """Read from line `number` past `at_least`, until an old block at or after index `old` fits."""
        reader = self._new_reader()
        number = reader.read(number, min(at_least, len(self.lines)))
        while number < len(self.lines):
            old = bisect_left(self.blocks, number, lo=old, key=_line_of)
            if old < len(self.blocks) and self.blocks[old].line == number and _stands_alone(self.blocks[old]):
                break
            number = reader.read(number, number + 1)
        self._note_reach(reader.grammar_blocks)
        return reader.blocks, old if number < len(self.lines) else len(self.blocks)


def _stands_alone(block: Statement) -> bool:
    """A grammar block with a mistake at its start may continue whatever now comes before it."""
    first = block.statements[0] if type(block) is GrammarBlock and block.statements else None
    return not first or not (first.errors or type(first) is Junk) or bool(STATEMENT_START.match(first.text))


def _same(new: Statement, old: Statement, edited_line: int) -> bool:
    """Whether a block that ends before the edit reads as it did."""
    if (
        type(new) is not type(old)
        or new.line != old.line
        or not end_line(new) == end_line(old) <= edited_line
    ):
        return False
    return _summary(new) == _summary(old)


def _summary(block: Statement) -> list[object]:
    return [
        (type(s), s.text, s.line, s.column, [(e.message, e.span[1:], len(e.replacements)) for e in s.errors])
        for s in flattened([block])
    ]
