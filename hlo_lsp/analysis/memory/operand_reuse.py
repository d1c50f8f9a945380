"""When a result may be written over an operand that nothing reads afterwards.

A live range includes the step of the last read, so it counts both of these at `b`. XLA needs one buffer:

    a = f32[1024] negate(x)
    b = f32[1024] exponential(a)
"""

from hlo_lsp.analysis.hlo_value import HloPosition, HloUse, HloValue
from hlo_lsp.analysis.program import Program
from hlo_lsp.analysis.sharing import backend_may_share
from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.opcodes import ELEMENTWISE

_SAME_ORDER = (ELEMENTWISE - {"copy"}) | {"bitcast", "tuple"}


def can_overwrite(program: Program, source: Instruction, result: HloValue, is_gpu: bool) -> bool:
    """XLA's CanShareOperandBufferWithUser, with a GPU's own rules."""
    user, old, new = result.instruction, source.shape, result.shape
    if user.kind == "copy" or source.kind == "constant" or source not in user.operands:
        return False
    if not (old and new and old.is_array and new.is_array):
        return False
    number = user.operands.index(source)
    if is_gpu and user.kind == "fusion":
        is_alike = old.element_count == new.element_count and old.byte_size == new.byte_size
        return is_alike and _in_one_order(user, number, result)
    if is_gpu and old is new and backend_may_share(HloUse(result.frame, user, number, ()), result):
        return True
    return program.sharing.can_share(HloPosition(result.frame, source, ()), result)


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
