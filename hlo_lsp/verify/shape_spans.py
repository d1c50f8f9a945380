"""Finds the parts of a tuple shape in its text."""

import re

from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.syntax.diagnostic import Span
from hlo_lsp.syntax.shape import Index

_TOKEN = re.compile(r"(/\*.*?(?:\*/|\Z)|//[^\r\n]*+)|[(){}\[\],]|[^\s(){}\[\],/]++", re.DOTALL)


def subshape_spans(whole: Span) -> dict[Index, Span]:
    """The text of a shape and of everything nested in it, without the comments between."""
    anchor = whole.anchor
    spans: dict[Index, Span] = {}
    path: list[int] = []
    tuple_starts: list[int] = []
    leaf_start, brackets = -1, 0
    for token in _TOKEN.finditer(anchor.text, whole.start, whole.end):
        text = token[0]
        if token[1]:
            continue
        if not brackets and text == ",":
            path[-1] += 1
            leaf_start = -1
        elif not brackets and text == ")":
            path.pop()
            spans[tuple(path)] = Span(anchor, tuple_starts.pop(), token.end())
            leaf_start = -1
        elif leaf_start < 0 and text == "(":
            path.append(0)
            tuple_starts.append(token.start())
        else:
            leaf_start = token.start() if leaf_start < 0 else leaf_start
            brackets += (text in "([{") - (text in ")]}")
            if not brackets:
                spans[tuple(path)] = Span(anchor, leaf_start, token.end())
    return spans


def subshape_span(whole: Span, index: Index) -> Span:
    return subshape_spans(whole).get(index, whole) if index else whole


def shape_span(instruction: Instruction, index: Index = ()) -> Span:
    """A part of the declared shape, or the opcode if the shape is left out."""
    parts = instruction.parts
    return subshape_span(parts.shape, index) if parts.shape else parts.opcode
