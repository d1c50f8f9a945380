"""Blocks as lines for a terminal. A table library would take a minute over a model's 30,000 rows."""

from collections.abc import Iterable, Iterator
from textwrap import wrap

from hlo_lsp.reports.blocks import Block, Cells, Detail, Heading, Listing, Note, Paragraph, Table, finished

_WIDTH = 120
_WIDEST_COLUMN = 48  # A longer cell pushes the rest of its own row along.
_INDENT = "  "


def text_lines(blocks: Iterable[Block]) -> Iterator[str]:
    """An empty line parts each block from the next."""
    for number, block in enumerate(finished(blocks)):
        if number:
            yield ""
        match block:
            case Heading(text):
                yield text
            case Paragraph(sentences):
                for sentence in sentences:
                    if isinstance(sentence, Note):
                        yield f"Note: {sentence.text}"
                    else:
                        yield _INDENT + sentence.text if isinstance(sentence, Detail) else sentence.text
            case Listing(lines):
                yield from lines
            case Table():
                yield from _table_lines(block)


def _table_lines(table: Table) -> Iterator[str]:
    """Prose goes under its row if it would not fit beside it."""
    if table.title:
        yield f"{table.title}:"
    lines = _aligned(table.columns)
    *short, last = table.columns
    if short and last.is_prose and max(map(len, lines)) > _WIDTH:
        heading, *rows = _aligned(short)
        yield heading
        indent = _INDENT * 3
        for row, prose in zip(rows, last.texts, strict=True):
            yield row
            yield from wrap(
                prose, _WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
            )
    else:
        yield from lines
    if table.rest:
        yield _INDENT + table.rest


def _aligned(columns: list[Cells]) -> list[str]:
    texts = [[column.heading, *column.texts] for column in columns]
    fields = (
        f"{_INDENT}{{:{'<' if column.numbers is None else '>'}{min(max(map(len, own)), _WIDEST_COLUMN)}}}"
        for column, own in zip(columns, texts, strict=True)
    )
    template = "".join(fields)
    return [template.format(*row).rstrip() for row in zip(*texts, strict=True)]
