"""Async operations, whose state is `((operands), result, context...)`.

A start may leave later operands and the result out, as `()`, for an update or the done to bind.
"""

from hlo_lsp.ir.attributes import operand_aliases
from hlo_lsp.syntax.shape import Shape, tuple_of
from hlo_lsp.verify.compatibility import compatible
from hlo_lsp.verify.rules.calls import ALIASING, check_aliases
from hlo_lsp.verify.rules.operation import Operation, rule

_STATE = "((operands), result, context...)"


def is_state(shape: Shape) -> bool:
    return shape.is_tuple and len(shape.elements) >= 2 and shape.elements[0].is_tuple


def is_prefix(part: Shape, whole: Shape) -> bool:
    """Whether `whole` is `part` with more of it bound."""
    pending = [(part, whole)]
    while pending:
        one, other = pending.pop()
        if one.bare is other.bare or (one.is_tuple and not one.elements):
            continue
        if one.is_tuple and other.is_tuple and len(one.elements) <= len(other.elements):
            pending += zip(one.elements, other.elements, strict=False)
        elif not compatible(one, other):
            return False
    return True


def _written_state(op: Operation) -> tuple[Shape, ...]:
    if not is_state(op.written):
        raise op.bad_result(f"a result of the form {_STATE}")
    return op.written.elements


def _earlier_state(op: Operation) -> tuple[Shape, ...]:
    op.at_least(1)
    if not is_state(op.shapes[0]):
        raise op.bad_operand(0, f"the {_STATE} of an async start or update")
    return op.shapes[0].elements


@rule("async-start")
def async_start(op: Operation) -> Shape:
    _, result, *context = _written_state(op)
    whole = result
    # What shorthand wraps is checked once the rest of its chain is known.
    if not op.instruction.wrapped:
        callee = op.callees[0]
        parameters, whole = list(map(op.shape_of, callee.parameters)), op.result_of(callee)
        if len(op.shapes) > len(parameters):
            op.takes(callee, len(op.shapes), "")
        for number, shape in enumerate(op.shapes):
            if not is_prefix(shape, parameters[number]):
                op.passes(number, callee, number)
        check_state_aliases(op, parameters, whole)
    return tuple_of([tuple_of(op.shapes), result if is_prefix(result, whole) else whole, *context])


def check_state_aliases(op: Operation, operands: list[Shape], result: Shape) -> None:
    """A start's aliasing refers to its state once everything is bound."""
    state = tuple_of([tuple_of(operands), result, *op.written.elements[2:]])
    check_aliases(op, operands, state, as_arrays=True)


@rule("async-update")
def async_update(op: Operation) -> Shape:
    bound, earlier_result = _earlier_state(op)[:2]
    written, result, *context = _written_state(op)
    aliases = operand_aliases(op.instruction)
    if any((*alias.output[:1], alias.number, *alias.at[:1]) != (2, 0, 2) for alias in aliases):
        problem = "of an update may only reuse the context, as in {{2}: (0, {2})}"
        raise op.bad_attribute(ALIASING, problem)
    check_aliases(op, op.shapes, op.written, as_arrays=True)
    kept = tuple_of(written.elements[: len(bound.elements)])
    operands = [*(kept if is_prefix(bound, kept) else bound).elements, *op.shapes[1:]]
    return tuple_of(
        [tuple_of(operands), result if is_prefix(earlier_result, result) else earlier_result, *context]
    )


@rule("async-done")
def async_done(op: Operation) -> Shape:
    result = _earlier_state(op)[1]
    return op.written if is_prefix(result, op.written) else result
