"""Operations that are ordered by tokens: feeds, sends and receives."""

from hlo_lsp.ir.attributes import shape
from hlo_lsp.syntax.shape import TOKEN, Shape, tuple_of
from hlo_lsp.verify.compatibility import difference
from hlo_lsp.verify.rules.operation import U32, Operation, rule


def _check_token(op: Operation, number: int) -> None:
    if op.shapes[number] is not TOKEN:
        raise op.bad_operand(number, f"token[] as operand {number}")


def _written_data(op: Operation) -> Shape:
    if not (data := op.written.at((0,))):
        raise op.bad_result("a tuple as its result, with the data first")
    return data


@rule("add-dependency")
def add_dependency(op: Operation) -> Shape:
    _check_token(op, 1)
    return op.shapes[0]


@rule("infeed")
def infeed(op: Operation) -> Shape:
    _check_token(op, 0)
    return tuple_of([_written_data(op), TOKEN])


@rule("outfeed")
def outfeed(op: Operation) -> Shape:
    _check_token(op, 1)
    if found := difference(shape(op.instruction, "outfeed_shape") or op.shapes[0], op.shapes[0]):
        written, actual = found.texts
        raise op.bad_attribute("outfeed_shape", f"is {written}{found.where}, but {op.name(0)} is {actual}", 0)
    return TOKEN


@rule("recv-done")
def recv_done(op: Operation) -> Shape:
    return tuple_of([op.element(0, "the tuple of a recv"), TOKEN])


@rule("recv")
def recv(op: Operation) -> Shape:
    return tuple_of([_written_data(op), U32, TOKEN])


@rule("send")
def send(op: Operation) -> Shape:
    return tuple_of([op.shapes[0], U32, TOKEN])


@rule("after-all", "send-done")
def token(op: Operation) -> Shape:
    return TOKEN
