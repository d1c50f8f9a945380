"""Inserts the `convert`s that take mixed precision out of one instruction."""

from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.rewrite.editor import Editor
from hlo_lsp.rewrite.reshape import declare, write_shape
from hlo_lsp.syntax.shape import Layout, Shape, array
from hlo_lsp.verify.compatibility import compatible
from hlo_lsp.verify.instruction import infer_shape
from hlo_lsp.verify.rules.operation import own_shape


def insert_converts(editor: Editor, instruction: Instruction, operand_types: dict[int, str]) -> None:
    """Convert these operands, and then the result if it still differs from the declared one."""
    parts = instruction.parts
    names: dict[tuple[Instruction, str], str] = {}
    shapes: dict[Instruction, Shape] = {}
    lines = []
    for number, element_type in operand_types.items():
        operand, place = instruction.operands[number], parts.operands[number]
        shapes[operand] = shape = _converted(own_shape(operand), element_type)
        if (operand, element_type) not in names:
            stem = "converted" if operand.anonymous else operand.name
            names[operand, element_type] = name = fresh_name(editor, instruction, f"{stem}.{element_type}")
            lines.append(f"{name} = {shape} convert({place.whole.text})")
        if place.shape and not operand.anonymous:
            write_shape(editor, place.shape, shape)
        editor.redirect(place, names[operand, element_type])
    if lines:
        editor.insert_before(parts.whole, lines)
    result = infer_shape(instruction, lambda node: shapes.get(node) or own_shape(node))
    if result and result.is_array and instruction.declared and not compatible(result, instruction.declared):
        # The convert takes over the name, and `ROOT`, so that nothing else has to change.
        assert parts.shape
        inner = fresh_name(editor, instruction, f"{instruction.name}.{result.element_type}")
        head = parts.whole._replace(end=parts.name.end)
        editor.replace(head, inner)
        declare(editor, instruction, result)
        editor.insert_after(parts.whole, [f"{head.text} = {parts.shape.text} convert({inner})"])


def _converted(shape: Shape, element_type: str) -> Shape:
    layout = Layout(shape.layout.minor_to_major) if shape.layout and shape.dims else None
    return array(element_type, shape.dims, shape.dynamic, layout)


def fresh_name(editor: Editor, model: Instruction, stem: str) -> str:
    """An unused name, with a `%` if the model's has one."""
    return editor.fresh_name(model.computation, ("%" if model.written_name != model.name else "") + stem)
