"""Finds the items of bracketed lists: operands, tuple shapes, layouts and shardings."""

import re
from functools import lru_cache

from hlo_lsp.base.diagnostic import Span
from hlo_lsp.base.patterns import regex
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.syntax.lexis import COMMENT

_TOKEN = regex(rf"""({COMMENT.pattern})|"(?>[^"\\]++|\\.)*+"|[(){{}}\[\],]|[^\s(){{}}\[\],/"]++""", re.DOTALL)
_INDEX_COMMENT = regex(r"/\* ?index ?= ?([0-9]++) ?\*/[ \t]*+\Z")


class IndexComment(NamedTuple):
    whole: Span  # With the spaces after it.
    number: Span


@lru_cache(maxsize=16)  # One edit to a wide tuple can put an error on each of its readers.
def item_extents(text: str) -> dict[int, list[tuple[int, int]]]:
    """Where the items of each pair of brackets are, by the offset of the first bracket."""
    found: dict[int, list[tuple[int, int]]] = {}
    outer: list[tuple[list[tuple[int, int]], int]] = []
    items: list[tuple[int, int]] = []
    start = end = -1
    for token in _TOKEN.finditer(text):
        mark = token[0]
        if token[1]:
            continue
        if mark in ",)]}":
            if start >= 0:
                items.append((start, end))
            items, start = outer.pop() if mark != "," and outer else (items, -1)
        elif mark in "([{":
            outer.append((items, token.start() if start < 0 else start))
            items, start = found.setdefault(token.start(), []), -1
        elif start < 0:
            start = token.start()
        end = token.end()
    return found


def lists_in(whole: Span) -> dict[int, list[Span]]:
    """The items of each pair of brackets, by the offset of the first bracket in the statement."""
    anchor, at, _ = whole
    return {
        at + bracket: [Span(anchor, at + start, at + end) for start, end in items]
        for bracket, items in item_extents(whole.text).items()
    }


def items_of(whole: Span) -> list[Span]:
    """The items of the list that `whole` starts with."""
    return lists_in(whole).get(whole.start, [])


def opens_with(item: Span, bracket: str) -> bool:
    return item.text.startswith(bracket)


def separator_in(gap: Span) -> Span:
    """What to delete between two items: the whole gap, or only its comma if it holds a comment."""
    if "/" not in gap.text:
        return gap
    tokens = _TOKEN.finditer(gap.anchor.text, gap.start, gap.end)
    return next((Span(gap.anchor, *t.span()) for t in tokens if t[0] == ","), gap._replace(end=gap.start))


def index_comment(gap: Span) -> IndexComment | None:
    """The `/*index=5*/` that ends the gap before an item."""
    match = _INDEX_COMMENT.search(gap.anchor.text, gap.start, gap.end)
    return match and IndexComment(Span(gap.anchor, *match.span()), Span(gap.anchor, *match.span(1)))
