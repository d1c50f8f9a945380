"""Operations that hand values on as they are."""

from hlo_lsp.base.wording import counted
from hlo_lsp.ir.attributes import integer
from hlo_lsp.syntax.shape import Shape, tuple_of
from hlo_lsp.verify.compatibility import compatible
from hlo_lsp.verify.rules.operation import PRED, Operation, rule


@rule("copy", "domain", "opt-barrier", "all-reduce-done")
def unchanged(op: Operation) -> Shape:
    return op.shapes[0]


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


@rule("tuple")
def make_tuple(op: Operation) -> Shape:
    return tuple_of(op.shapes)
