"""Keeps right the attributes that list a tuple's elements or hold an index into it."""

from hlo_lsp.analysis.liveness.masks import full, parts
from hlo_lsp.base.diagnostic import Span
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.rewrite.editor import Editor
from hlo_lsp.rewrite.lists import drop_items, narrow_tuple
from hlo_lsp.syntax.lists import items_of, opens_with
from hlo_lsp.syntax.shape import Shape
from hlo_lsp.syntax.values.backend_config import tuple_indices, variable_lists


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
        elif name == "origin" and (inner := items_of(value)) and opens_with(inner[0], "("):
            narrow_tuple(editor, inner[0], shape, mask)
        elif name == "backend_config" and instruction.kind == "while":
            _renumber_variables(editor, value, new_numbers(shape, mask))


def _narrow_leaves(editor: Editor, value: Span, shape: Shape, mask: int, is_sharding: bool) -> None:
    """These list one item for each array, however the tuple nests."""
    items = items_of(value)
    keep = [bool(mask >> bit & 1) for bit, (_, inner) in enumerate(shape.subshapes()) if not inner.is_tuple]
    if len(items) != len(keep) or not items or (is_sharding and not opens_with(items[0], "{")):
        return
    keep[0] |= is_sharding and not any(keep)  # XLA gives an empty tuple one sharding.
    drop_items(editor, value.start + 1, items, keep)


def _renumber_variables(editor: Editor, config: Span, numbers: dict[int, int]) -> None:
    for listed, items in variable_lists(config):
        drop_items(editor, listed.start + 1, list(items), [index in numbers for index in items.values()])
    for digits in tuple_indices(config):
        if int(digits.text) in numbers:
            editor.replace(digits, str(numbers[int(digits.text)]))
