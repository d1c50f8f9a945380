"""Operations that take tuples apart, or choose between them."""

from hlo_lsp.base.wording import counted
from hlo_lsp.ir.attributes import integer
from hlo_lsp.syntax.shape import Shape
from hlo_lsp.verify.compatibility import compatible
from hlo_lsp.verify.rules.operation import PRED, Operation, rule


@rule("get-tuple-element")
def get_tuple_element(op: Operation) -> Shape:
    shape, index = op.shapes[0], integer(op.instruction, "index", 0)
    if not shape.is_tuple:
        raise op.bad_operand(0, "a tuple")
    if not 0 <= index < len(shape.elements):
        problem = f"is {index}, but {op.name(0)} has {counted(len(shape.elements), 'element')}"
        raise op.bad_attribute("index", f"{problem}, numbered from 0", 0)
    return shape.elements[index]


@rule("tuple-select")
def tuple_select(op: Operation) -> Shape:
    if not compatible(op.shapes[0], PRED):
        raise op.bad_operand(0, "pred[] as its first operand")
    if not compatible(op.shapes[1], op.shapes[2]):
        raise op.bad_operand(2, "two choices of the same shape", 1)
    return op.shapes[1]
