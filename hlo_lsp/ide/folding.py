"""What can be folded: modules, computations, tables, long statements and comments."""

from collections.abc import Iterator
from itertools import groupby

from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ide.symbols.symbol import computation_range
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.syntax.lexis import is_comment


class Fold(NamedTuple):
    first_line: int  # Stays in view.
    last_line: int
    is_comment: bool = False


def folds(document: Document, most: int | None = None) -> list[Fold]:
    """In order. If there are more than `most`, the longest."""
    found = [*_statements(document), *_comments(document.lines)] if document.modules else []
    for module in paced(document.modules):
        inner = [*_tables(module), *_computations(module)]
        found += inner
        if len(document.modules) > 1 and module.header and inner:
            found.append(Fold(module.header.line, _last_line(module, inner)))
    # Editors keep one fold for each first line.
    kept = list(
        {fold.first_line: fold for fold in sorted(found) if fold.last_line > fold.first_line}.values()
    )
    if most is not None and len(kept) > most:
        kept = sorted(sorted(kept, key=lambda fold: fold.first_line - fold.last_line)[:most])
    return kept


def _last_line(module: Module, inner: list[Fold]) -> int:
    closing = module.computations[-1].closing if module.computations else None
    return max(closing.line if closing else 0, *(fold.last_line for fold in inner))


def _computations(module: Module) -> Iterator[Fold]:
    """The closing brace stays in view."""
    for computation in paced(module.computations):
        opening, closing = computation.opening, computation.closing
        if opening and closing and not opening.inline and closing.text == "}":
            shares_line = computation.instructions and computation.instructions[-1].line == closing.line
            yield Fold(opening.line, closing.line - (not shares_line))
        elif opening and not opening.inline:
            yield Fold(opening.line, computation_range(computation).end.line - bool(closing))


def _tables(module: Module) -> Iterator[Fold]:
    title = None
    for row, following in zip(module.tables, [*module.tables[1:], None], strict=False):
        title = row if row.is_title else title
        if title and (following is None or following.is_title):
            yield Fold(title.line, row.line)


def _statements(document: Document) -> Iterator[Fold]:
    for block in paced(document.source.grammar_blocks):
        for statement in block.statements if block.line_count > 1 else ():
            if isinstance(statement, Instruction) and not statement.anonymous and not statement.errors:
                start, end = statement.whole.range
                yield Fold(start.line, end.line)


def _comments(lines: list[str]) -> Iterator[Fold]:
    numbers = [number for number, line in enumerate(paced(lines)) if "//" in line and is_comment(line)]
    for _, run in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        block = [number for _, number in run]
        yield Fold(block[0], block[-1], True)
