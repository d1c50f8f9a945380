"""The values that their last reader writes its result over, as XLA's heap simulator has it do.

A live range includes the step of the last read, so it counts both of these at `b`. XLA needs one buffer:

    a = f32[1024] negate(x)
    b = f32[1024] exponential(a)
"""

from hlo_lsp.analysis.hlo_value import HloPosition, HloValue
from hlo_lsp.analysis.program import Program
from hlo_lsp.analysis.sizes import memory_space
from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.ir.attributes import config_of
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.opcodes import ELEMENTWISE

_SAME_ORDER = (ELEMENTWISE - {"copy"}) | {"bitcast", "tuple"}
_MOST_TRIED = 64  # Operands for one result, so that a very wide fusion is not quadratic.


def overwritten(program: Program) -> set[HloValue]:
    """Empty without a schedule. Neither value may be in a shared buffer. Use through `Program.derived`."""
    if not program.module.scheduled:
        return set()
    is_shared, spans = program.aliasing.is_shared, program.usage.spans
    # By step and size, since only arrays of one size can share.
    ending: dict[tuple[int, int], list[HloValue]] = {}
    for value, size, start, end in spans:
        if start < end:
            ending.setdefault((end, size), []).append(value)
    is_gpu, found = _is_for_gpu(program), set()
    for result, size, start, _ in spans:
        operands = ending.get((start, size))
        if not operands or not size or result.instruction.kind == "copy" or is_shared(result):
            continue
        for operand in operands[-_MOST_TRIED:][::-1]:
            if not is_shared(operand) and _can_overwrite(program, operand, result, is_gpu):
                operands.remove(operand)
                found.add(operand)
                break
    return found


def _is_for_gpu(program: Program) -> bool:
    """Only a GPU's compiler gives its kernels a stream."""
    instructions = (each for computation in program.calls.frames_of for each in computation.instructions)
    return any(
        b"operation_queue_id" in config_of(each).data for each in instructions if each.kind == "fusion"
    )


def _can_overwrite(program: Program, operand: HloValue, result: HloValue, is_gpu: bool) -> bool:
    """The result's instruction must name the operand's directly, and not through a bitcast or a tuple."""
    source, user, old, new = operand.instruction, result.instruction, operand.shape, result.shape
    if operand.frame is not result.frame or operand.path or operand.is_input or source not in user.operands:
        return False
    if not (old and new and old.is_array and new.is_array) or source.kind == "constant":
        return False
    if not is_gpu or user.kind != "fusion":
        return program.sharing.can_share(HloPosition(operand.frame, source, ()), result)
    if old.element_count != new.element_count or memory_space(old) != memory_space(new):
        return False
    return _in_one_order(user, user.operands.index(source), result)


def _in_one_order(fusion: Instruction, number: int, result: HloValue) -> bool:
    """A GPU's rule for fusions: the parameter leads to the output, and only element by element."""
    fused = fusion.callees[0]
    root = fused.root
    if root is None or number >= len(fused.parameters):
        return False
    outputs = root.operands if root.kind == "tuple" else [root]
    output = outputs[result.path[0]] if root.kind == "tuple" else root
    reached = [fused.parameters[number]]
    seen = set(reached)
    for instruction in reached:
        checkpoint()
        for user in instruction.users:
            # A reduction's kernel reduces before it writes any other output.
            reduces_first = user.kind == "reduce" and fusion.attributes.get("kind") == "kInput"
            if user.kind not in _SAME_ORDER and not reduces_first:
                return False
            if user not in seen and not reduces_first:
                reached.append(user)
            seen.add(user)
    if output not in seen:
        return False
    if not any(other in seen for other in outputs if other is not output):
        return True
    # Another output reads it too, which must not go in the order of a transpose.
    transposes = fusion.attributes.get("kind") == "kInput" and any(
        i.kind == "transpose" for i in fused.instructions
    )
    return not transposes
