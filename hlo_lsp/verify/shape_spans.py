"""Finds the parts of a tuple shape in its text."""

import re
from functools import lru_cache

from hlo_lsp.base.diagnostic import Span
from hlo_lsp.ir.attributes import span_in
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.syntax.fast_path import INSTRUCTION
from hlo_lsp.syntax.shape import Index

_TOKEN = re.compile(r"(/\*.*?(?:\*/|\Z)|//[^\r\n]*+)|[(){}\[\],]|[^\s(){}\[\],/]++", re.DOTALL)


@lru_cache(maxsize=16)  # One edit to a wide tuple can put an error on each of its readers.
def _extents(text: str) -> dict[Index, tuple[int, int]]:
    """Where a shape and everything nested in it are, without the comments between."""
    extents: dict[Index, tuple[int, int]] = {}
    path: list[int] = []
    tuple_starts: list[int] = []
    leaf_start, brackets = -1, 0
    for token in _TOKEN.finditer(text):
        mark = token[0]
        if token[1]:
            continue
        if not brackets and mark == "," and path:
            path[-1] += 1
            leaf_start = -1
        elif not brackets and mark == ")" and path:
            path.pop()
            extents[tuple(path)] = tuple_starts.pop(), token.end()
            leaf_start = -1
        elif leaf_start < 0 and mark == "(":
            path.append(0)
            tuple_starts.append(token.start())
        else:
            leaf_start = token.start() if leaf_start < 0 else leaf_start
            brackets += (mark in "([{") - (mark in ")]}")
            if not brackets:
                extents[tuple(path)] = leaf_start, token.end()
    return extents


def subshape_span(whole: Span, index: Index) -> Span:
    extent = _extents(whole.text).get(index) if index else None
    return span_in(whole, extent) if extent else whole


def shape_span(instruction: Instruction, index: Index = ()) -> Span:
    """A part of the declared shape, or the opcode if the shape is left out."""
    # Each reader of a wide tuple may point here, and `parts` would find all its operands again.
    if not instruction.known_parts and (match := INSTRUCTION.match(instruction.text)):
        return subshape_span(Span(instruction, *match.span(3)), index)
    parts = instruction.parts
    return subshape_span(parts.shape, index) if parts.shape else parts.opcode
