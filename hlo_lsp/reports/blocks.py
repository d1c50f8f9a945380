"""What a report's view returns: paragraphs and tables that know no medium.

Blocks hold plain text, which each renderer in `render/` escapes. They hold no function and no part of a
module, so a worker process can send them.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, TypeVar

from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.records import Mutable
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import size_text

Row = TypeVar("Row")
AnyRow = TypeVar("AnyRow", contravariant=True)  # A column for a class of rows serves its subclasses too.


class Link(NamedTuple):
    """An instruction's name, which leads to the instruction where the medium can do that."""

    text: str
    line: int  # From 1.


class Strong(NamedTuple):
    """The part of a sentence that answers the reader's question."""

    text: str


class Sentence:
    def __init__(self, *parts: str | Link | Strong) -> None:
        self.parts = parts

    @property
    def text(self) -> str:
        return "".join(part if isinstance(part, str) else part.text for part in self.parts)


class Detail(Sentence):
    """Adds to the sentence above it."""


class Note(Sentence):
    """Says what limits the figures."""


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    sentences: Sequence[Sentence]


class Listing(NamedTuple):
    """Lines of HLO, whose spacing matters."""

    lines: Sequence[str]


class Column(Mutable, Generic[AnyRow]):
    """How to get one cell from a row."""

    heading: str
    text: Callable[[AnyRow], str]
    number: Callable[[AnyRow], float] | None = None  # Such a column is set to the right, and sorts by this.
    line: Callable[[AnyRow], int] | None = None  # Such a column links to the instruction on this line.
    footnote: Callable[[AnyRow], str] | None = None  # Explains a mark in the cell, once, after all blocks.
    is_prose: bool = False  # It comes last, and may be wrapped.
    is_name: bool = False  # Its cells name instructions, whose lines are not at hand.


class Cells(NamedTuple):
    """A column, filled in."""

    heading: str
    texts: list[str]
    numbers: list[float] | None
    lines: list[int] | None
    is_prose: bool
    is_name: bool


class Table(NamedTuple):
    title: str
    columns: list[Cells]  # There are none if it has no row.
    rest: str  # What the rows leave out, as in "and 29 more".
    footnotes: list[str]
    # How the rows are ordered, as in "in text order". It is empty if the first column has the largest first.
    ranking: str = ""
    sizes: list[int] | None = None  # The bytes of each row, with which a page words its own `rest`.

    def rows(self) -> Iterator[tuple[str, ...]]:
        return zip(*(column.texts for column in self.columns), strict=True)


Block = Heading | Paragraph | Listing | Table


def paragraph(sentences: Iterable[Sentence]) -> Paragraph:
    return Paragraph(tuple(sentences))


def table(
    title: str,
    rows: Sequence[Row],
    columns: Iterable[Column[Row]],
    most: int = 0,
    size: Callable[[Row], int] | None = None,
    ranking: str = "",
) -> Table:
    """Words the first `most` rows, or all for 0. A column with nothing in it is left out.

    With `size`, the table also says how many bytes the other rows come to.
    """
    shown = rows[: most or None]
    filled, footnotes = list[Cells](), list[str]()
    for column in columns:
        if any(texts := list(map(column.text, paced(shown)))):
            numbers = list(map(column.number, shown)) if column.number else None
            lines = list(map(column.line, shown)) if column.line else None
            filled.append(Cells(column.heading, texts, numbers, lines, column.is_prose, column.is_name))
            footnotes += filter(None, map(column.footnote, shown)) if column.footnote else ()
    others = rows[len(shown) :]
    rest = f"and {len(others):,} more" if others else ""
    if others and size:
        rest += f", of {size_text(sum(map(size, others)))} together"
    sizes = list(map(size, shown)) if size else None
    return Table(title, filled, rest, list(dict.fromkeys(footnotes)), ranking, sizes)


def first_rows(whole: Table, most: int) -> Table:
    """For a table that is worded already."""
    more = max((len(column.texts) for column in whole.columns), default=0) - most
    columns = [
        each._replace(
            texts=each.texts[:most],
            numbers=each.numbers and each.numbers[:most],
            lines=each.lines and each.lines[:most],
        )
        for each in whole.columns
    ]
    return whole._replace(columns=columns, rest=f"and {more:,} more") if more > 0 else whole


def size_column(heading: str, size: Callable[[Row], int]) -> Column[Row]:
    return Column(heading, lambda row: size_text(size(row)), size)


def count_column(heading: str, count: Callable[[Row], int]) -> Column[Row]:
    return Column(heading, lambda row: f"{count(row):,}", count)


def sparse_column(heading: str, number: Callable[[Row], int], text: Callable[[int], str]) -> Column[Row]:
    """Its cell for 0 is empty."""
    return Column(heading, lambda row: text(number(row)) if number(row) else "", number)


def line_column(line: Callable[[Row], int]) -> Column[Row]:
    return Column("line", lambda row: str(line(row)), line)


def finished(blocks: Iterable[Block]) -> list[Block]:
    """What a renderer draws: the blocks that hold something, and then their tables' footnotes."""
    kept = [block for block in blocks if (block.columns if isinstance(block, Table) else block[0])]
    footnotes = dict.fromkeys(text for block in kept if isinstance(block, Table) for text in block.footnotes)
    return [*kept, paragraph(map(Sentence, footnotes))] if footnotes else kept
