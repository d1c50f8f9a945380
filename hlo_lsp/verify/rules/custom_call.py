"""Custom calls, with the few targets that XLA's verifier knows."""

from collections import Counter
from functools import lru_cache

from hlo_lsp.base.wording import counted
from hlo_lsp.ir.attributes import frontend_attributes, layout_constraints, operand_aliases, string
from hlo_lsp.syntax.shape import Index, Shape, array, buffer_of, index_text
from hlo_lsp.verify.compatibility import contents, difference
from hlo_lsp.verify.rules.calls import ALIASING, check_aliases
from hlo_lsp.verify.rules.operation import Operation, rule

_CONSTRAINTS = "operand_layout_constraints"


@rule("custom-call")
def custom_call(op: Operation) -> Shape:
    target = string(op.instruction, "custom_call_target")
    if _CONSTRAINTS in op.instruction.attributes:
        _check_constraints(op)
    any_shapes = "xla_skip_custom_call_alias_shape_check" in frontend_attributes(op.instruction)
    check_aliases(op, op.shapes, op.written, target in ("Pin", "Unpin"), any_shapes)
    if target in ("Pin", "Unpin"):
        return _pinning(op, target == "Pin")
    if target not in ("CreateBuffer", "GetRngSeed"):
        return _opaque(op)
    if op.shapes:
        raise op.bad_count("no operands for this target")
    if target == "CreateBuffer" and op.written.element_type != "buffer":
        raise op.bad_result("a buffer, such as b(f32[8]), as the result of CreateBuffer")
    return op.written if target == "CreateBuffer" else array("u64")


def _check_constraints(op: Operation) -> None:
    constraints = layout_constraints(op.instruction)
    if len(constraints) != len(op.shapes):
        problem = f"lists {counted(len(constraints), 'shape')} for {counted(len(op.shapes), 'operand')}"
        raise op.bad_attribute(_CONSTRAINTS, problem)
    for number, constraint in enumerate(constraints):
        if found := difference(constraint, op.shapes[number]):
            wanted, given = found.texts
            problem = f"has {wanted}{found.where} for operand {number}, but {op.name(number)} is {given}"
            raise op.bad_attribute(_CONSTRAINTS, problem, number)


def _opaque(op: Operation) -> Shape:
    """Any shapes will do, but each buffer that goes in must come out exactly once."""
    aliases = operand_aliases(op.instruction)
    sources = Counter((alias.number, alias.at) for alias in aliases)
    outputs = Counter(alias.output for alias in aliases)
    for number, shape in enumerate(op.shapes):
        for index in buffer_indices(shape):
            if sources[number, index] != 1:
                problem = f"must name the buffer {op.name(number)} {index_text(index)} exactly once"
                raise op.bad_attribute(ALIASING, problem, number)
    for index in buffer_indices(op.written):
        if outputs[index] != 1:
            problem = f"must name the buffer at output {index_text(index)} exactly once"
            raise op.bad_attribute(ALIASING, problem)
    return op.written


def buffer_indices(shape: Shape) -> tuple[Index, ...]:
    return () if shape.is_array else _buffer_indices(shape)


@lru_cache(maxsize=256)  # Each edit asks again about every loop state, of up to thousands of elements.
def _buffer_indices(shape: Shape) -> tuple[Index, ...]:
    return tuple(index for index, leaf in shape.leaves() if leaf.element_type == "buffer")


def _pinning(op: Operation, pins: bool) -> Shape:
    if len(op.shapes) != 1:
        raise op.bad_count("1 operand for this target")
    if len(operand_aliases(op.instruction)) != 1:
        raise op.bad_attribute(ALIASING, "must be {{}: (0, {})} for this target")
    if not pins and op.shapes[0].element_type != "buffer":
        raise op.bad_operand(0, "a buffer to unpin")
    return op.sized_exactly(buffer_of(op.array(0)) if pins else contents(op.shapes[0]), bounds_too=True)
