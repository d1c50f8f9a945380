"""Keeps right the attributes that list a tuple's elements or hold an index into it."""

import re

from hlo_lsp.analysis.liveness.masks import full, parts
from hlo_lsp.base.diagnostic import Span
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.rewrite.editor import Editor
from hlo_lsp.rewrite.lists import drop_items, items_of, narrow_tuple
from hlo_lsp.syntax.shape import Shape

# A loop's backend configuration is JSON, perhaps inside a string.
_TUPLE_INDEX = re.compile(r'tuple_index\\?"\s*+:\s*+(?:\\?")?([0-9]{1,9})')
_VARIABLES = re.compile(r'dynamic_variable(?:s|_tuple_indices)\\?"\s*+:\s*+(\[[^\[\]]*+\])')
_VARIABLE = re.compile(r'\{[^{}]*+\}|(?:\\?")?([0-9]{1,9})(?:\\?")?')


def new_numbers(shape: Shape, mask: int) -> dict[int, int]:
    """For each element that stays, its number afterwards."""
    return {old: new for new, (old, _) in enumerate(parts(shape, mask))}


def narrow_result(editor: Editor, instruction: Instruction, mask: int) -> None:
    """Its declared shape, and the attributes that follow it."""
    shape = instruction.shape
    if shape is None or mask == full(shape):
        return
    written = instruction.parts
    if written.shape:
        narrow_tuple(editor, written.shape, shape, mask)
    for key, value in written.attributes:
        name = key.text
        if name in ("sharding", "parameter_replication"):
            _narrow_leaves(editor, value, shape, mask, name == "sharding")
        elif name == "origin" and (inner := items_of(value)) and inner[0].text.startswith("("):
            narrow_tuple(editor, inner[0], shape, mask)
        elif name == "backend_config" and instruction.kind == "while":
            _renumber_variables(editor, value, new_numbers(shape, mask))


def _narrow_leaves(editor: Editor, value: Span, shape: Shape, mask: int, is_sharding: bool) -> None:
    """These list one item for each array, however the tuple nests."""
    items = items_of(value)
    keep = [bool(mask >> bit & 1) for bit, (_, inner) in enumerate(shape.subshapes()) if not inner.is_tuple]
    if len(items) != len(keep) or not items or (is_sharding and not items[0].text.startswith("{")):
        return
    keep[0] |= is_sharding and not any(keep)  # XLA gives an empty tuple one sharding.
    drop_items(editor, value.start + 1, items, keep)


def _renumber_variables(editor: Editor, config: Span, numbers: dict[int, int]) -> None:
    anchor, text = config.anchor, config.anchor.text
    indices = {match.start(): match for match in _TUPLE_INDEX.finditer(text, config.start, config.end)}
    found = list(indices.values())
    for listed in _VARIABLES.finditer(text, config.start, config.end):
        items = list(_VARIABLE.finditer(text, *listed.span(1)))
        found += [item for item in items if item[1]]
        # JSON leaves out an index of 0.
        named = [item if item[1] else _TUPLE_INDEX.search(item[0]) for item in items]
        keep = [(int(match[1]) if match else 0) in numbers for match in named]
        drop_items(editor, listed.start(1) + 1, [Span(anchor, *item.span()) for item in items], keep)
    for match in found:
        if int(match[1]) in numbers:
            editor.replace(Span(anchor, *match.span(1)), str(numbers[int(match[1])]))
