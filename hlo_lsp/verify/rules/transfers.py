"""Operations that are ordered by tokens: feeds, sends and receives."""

from hlo_lsp.ir.attributes import outfeed_shape
from hlo_lsp.syntax.shape import TOKEN, Shape, tuple_of
from hlo_lsp.verify.compatibility import difference
from hlo_lsp.verify.rules.operation import U32, Operation, rule


def _check_token(op: Operation, number: int) -> None:
    if op.shapes[number] is not TOKEN:
        raise op.bad_operand(number, f"token[] as operand {number}")


@rule("add-dependency")
def add_dependency(op: Operation) -> Shape:
    _check_token(op, 1)
    return op.shapes[0]


@rule("infeed", "recv")
def receive(op: Operation) -> Shape:
    if op.opcode == "infeed":
        _check_token(op, 0)
    if not (data := op.written.at((0,))):
        raise op.bad_result("a tuple as its result, with the data first")
    return tuple_of([data, TOKEN] if op.opcode == "infeed" else [data, U32, TOKEN])


@rule("outfeed")
def outfeed(op: Operation) -> Shape:
    _check_token(op, 1)
    if found := difference(outfeed_shape(op.instruction) or op.shapes[0], op.shapes[0]):
        written, actual = found.texts
        raise op.bad_attribute("outfeed_shape", f"is {written}{found.where}, but {op.name(0)} is {actual}", 0)
    return TOKEN
