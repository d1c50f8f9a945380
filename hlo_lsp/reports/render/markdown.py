"""Blocks as Markdown, for an editor or a pull request."""

from collections.abc import Callable, Iterable

from hlo_lsp.base import markdown
from hlo_lsp.reports.blocks import (
    Block,
    Cells,
    Detail,
    Heading,
    Link,
    Listing,
    Note,
    Paragraph,
    Sentence,
    Strong,
    Table,
    finished,
)

Linker = Callable[[Link], str]  # Gives Markdown.


def _unlinked(link: Link) -> str:
    return markdown.text(link.text)


def to_markdown(blocks: Iterable[Block], linker: Linker = _unlinked) -> str:
    return "\n\n".join(_block(block, linker) for block in finished(blocks))


def _block(block: Block, linker: Linker) -> str:
    match block:
        case Heading(text):
            return f"## {markdown.text(text)}"
        case Paragraph(sentences):
            return "\n".join(_item(sentence, linker) for sentence in sentences)
        case Listing(lines):
            return markdown.code_block("\n".join(lines), "text")
        case Table():
            return _table(block, linker)


def _item(sentence: Sentence, linker: Linker) -> str:
    """Each sentence is an item of a list, since Markdown would run plain lines together."""
    text = "".join(_inline(part, linker) for part in sentence.parts)
    if isinstance(sentence, Note):
        return f"- Note: {text}"
    return f"  - {text}" if isinstance(sentence, Detail) else f"- {text}"


def _inline(part: str | Link | Strong, linker: Linker) -> str:
    if isinstance(part, Link):
        return linker(part)
    return f"**{markdown.text(part.text)}**" if isinstance(part, Strong) else markdown.text(part)


def _table(table: Table, linker: Linker) -> str:
    rows = zip(*(_column(column, linker) for column in table.columns), strict=True)
    title = table.title and f"### {markdown.text(table.title)}"
    body = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return "\n\n".join(filter(None, (title, body, markdown.text(table.rest))))


def _column(column: Cells, linker: Linker) -> list[str]:
    cells = (
        map(linker, map(Link, column.texts, column.lines))
        if column.lines
        else map(markdown.text, column.texts)
    )
    return [markdown.text(column.heading), "---" if column.numbers is None else "--:", *cells]
