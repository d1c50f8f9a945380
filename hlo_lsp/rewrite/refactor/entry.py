"""Keeps a computation's signature, and for the entry the module's header, in step with its ends."""

from collections.abc import Sequence

from hlo_lsp.base.diagnostic import Span
from hlo_lsp.ir.attributes import entry_layout, header_span, span_in
from hlo_lsp.ir.nodes import Computation
from hlo_lsp.rewrite.editor import Editor
from hlo_lsp.syntax.lists import index_comment, items_of
from hlo_lsp.syntax.shape import Shape

OUTPUT_FLAGS = "allow_spmd_sharding_propagation_to_output"
_PARAMETER_FLAGS = "allow_spmd_sharding_propagation_to_parameters"
_LAYOUT = "entry_computation_layout"
_COMMENT_EVERY = 5  # XLA numbers every fifth item.


def append(editor: Editor, inside: Span, items: Sequence[Span], text: str) -> None:
    """Adds an item to the list whose text between the brackets is `inside`."""
    if not items:
        editor.replace(inside._replace(end=inside.start), text)
        return
    last = len(items) - _COMMENT_EVERY
    if last > 0 and last % _COMMENT_EVERY == 0:
        gap = Span(inside.anchor, items[last - 1].end, items[last].start)
        text = f"/*index={len(items)}*/{text}" if index_comment(gap) else text
    editor.replace(items[-1]._replace(start=items[-1].end), f", {text}")


def append_in(editor: Editor, bracketed: Span, text: str) -> None:
    append(editor, bracketed._replace(start=bracketed.start + 1), items_of(bracketed), text)


def result_spans(computation: Computation) -> list[Span]:
    """Where the root's shape is written again."""
    parts, module = computation.parts, computation.module
    found = [parts.result] if parts and parts.result else []
    layout, whole = entry_layout(module), header_span(module, _LAYOUT)
    if computation is module.entry and layout and whole:
        found.append(span_in(whole, layout.result_extent))
    return found


def add_parameter(editor: Editor, computation: Computation, name: str, shape: Shape) -> None:
    parts, module = computation.parts, computation.module
    if parts and parts.parameters_span:
        items = [each.name._replace(end=each.shape.end) for each in parts.parameters]
        append(editor, parts.parameters_span, items, f"{name}: {shape.bare}")
    layout, whole = entry_layout(module), header_span(module, _LAYOUT)
    if computation is module.entry and layout and whole:
        items = [span_in(whole, extent) for extent in layout.parameter_extents]
        append(editor, span_in(whole, layout.list_extent), items, str(shape))
    add_flag(editor, computation, _PARAMETER_FLAGS)


def add_flag(editor: Editor, computation: Computation, name: str) -> None:
    """XLA takes one flag for all parameters or outputs, or else one for each."""
    flags = header_span(computation.module, name) if computation is computation.module.entry else None
    if flags and len(items_of(flags)) > 1:
        append_in(editor, flags, "false")
