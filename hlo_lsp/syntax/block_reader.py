"""Turns lines into blocks, each in the quickest way that is sure of it."""

from collections.abc import Iterable
from itertools import accumulate

from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.base.text import split_lines
from hlo_lsp.syntax import fast_path, repeated_mistakes, shorthand
from hlo_lsp.syntax.lexis import SEPARATOR, Continues
from hlo_lsp.syntax.paging import PAGE_LINES, TOP, LineOrigin, Page
from hlo_lsp.syntax.quoting import padded_lines, strings_in
from hlo_lsp.syntax.statements import GrammarBlock, InstructionText, Opening, Separator, Statement
from hlo_lsp.syntax.wrappers import is_quoted, unwrapped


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


def may_be_continued(block: Statement | None) -> bool:
    """The grammar looks at the lines below a statement, but the fast path does not."""
    return block is not None and type(block) not in (GrammarBlock, Separator)


class BlockReader:
    """For one reading. Unless `fast`, it leaves all to the grammar, which tests hold the rest against."""

    def __init__(
        self, lines: list[str], kind: type[InstructionText], fast: bool, earlier: Iterable[Statement] = ()
    ) -> None:
        self._lines, self._kind, self._fast = lines, kind, fast
        self._earlier = fast_path.by_text(earlier)
        self.blocks: list[Statement] = []
        self.pages: list[Page] = []
        self.grammar_blocks: list[GrammarBlock] = []
        self.unusual_lines: list[int] = []  # Nothing is wrapped around any other.

    def read(self, number: int, end: int) -> int:
        """Adds the blocks that start from line `number` up to `end`, and returns the line after them."""
        lines, kind = self._lines, self._kind
        while number < end:
            checkpoint()
            page = self._page_for(number)
            if self._fast:
                number = fast_path.read_usual(lines, page, number, end, kind, self._earlier, self.blocks)
            if number < min(page.line + PAGE_LINES, end):
                number = self._read_mistakes(number, end) or self._read_other(number)
        return number

    def grammar_block(self, number: int, may_continue: bool = False) -> GrammarBlock:
        block = shorthand.read_line(self._lines, number, self._kind) if self._fast else None
        if not block:
            from hlo_lsp.syntax.slow_path import read_block

            block = read_block(self._lines, number, self._kind, may_continue, self._fast)
            repeated_mistakes.remember(self._lines, block)
        return block

    def _page_for(self, number: int) -> Page:
        if not self.pages or number >= self.pages[-1].line + PAGE_LINES:
            self.pages.append(Page(number))
        return self.pages[-1]

    def _add(self, block: Statement, page: LineOrigin) -> int:
        """Takes one that counts its line from the top. Returns the line after it."""
        line = block.row
        block.origin, block.row = page, line - page.line
        self.blocks.append(block)
        if type(block) is not GrammarBlock:
            return line + 1
        self.grammar_blocks.append(block)
        return line + block.line_count

    def _read_mistakes(self, number: int, end: int) -> int | None:
        """Adds any broken lines of the kinds that were met before, and returns the line after them."""
        after = None
        while (
            self._fast
            and number < end
            and (block := repeated_mistakes.recall(self._lines, number, self._kind))
        ):
            checkpoint()
            after = number = self._add(block, self._page_for(number))
        return after

    def _read_other(self, number: int) -> int:
        """Adds the block at this line, if there is one, and returns the line after it."""
        page: LineOrigin = self.pages[-1]
        try:
            block = self._other(number)
        except Continues:
            continued = self.blocks.pop()
            block, page = self.grammar_block(continued.line), continued.origin
        after = self._add(block, page) if block else number + 1
        self.unusual_lines += range(number, after)
        return after

    def _other(self, number: int) -> Statement | None:
        written = self._lines[number]
        if is_quoted(written):
            return self._quoted(number)
        line = unwrapped(written)
        content = line.strip(" \t\r\n")
        if SEPARATOR.match(content):
            return Separator(content, number, line.index(content))
        if not content or content.startswith("//"):
            return None
        statement = fast_path.other(line, number) if self._fast else None
        if self._fast and not statement and not fast_path.is_plain(written):
            statement = fast_path.instruction(line, number, self._kind)
        return statement or self.grammar_block(
            number, may_be_continued(self.blocks[-1] if self.blocks else None)
        )

    def _quoted(self, number: int) -> GrammarBlock:
        """A string's lines are read as a text of their own, and then moved to where they stand."""
        line, statements = self._lines[number], []
        for string in strings_in(line):
            lines = split_lines("".join(padded_lines(line, string)))
            inner = BlockReader(lines, self._kind, self._fast)
            inner.read(0, len(lines))
            columns = list(accumulate(map(len, lines), initial=string.start))
            for statement in flattened(inner.blocks):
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
