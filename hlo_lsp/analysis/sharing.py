"""When an instruction may write its output over an operand that it is still reading."""

from functools import cache

from hlo_lsp.analysis.alias_info import AliasInfo
from hlo_lsp.analysis.calls import CallTree
from hlo_lsp.analysis.dataflow.hlo_dataflow_analysis import HloDataflowAnalysis
from hlo_lsp.analysis.hlo_value import HloPosition, HloUse, HloValue
from hlo_lsp.base.cancellation import checkpoint
from hlo_lsp.ir.attributes import string
from hlo_lsp.ir.handoffs import FORWARDING, parameter_for
from hlo_lsp.ir.nodes import UNKNOWN, Computation, Instruction
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import ELEMENTWISE, OPCODES, opcodes_with
from hlo_lsp.ir.routes import shape_at
from hlo_lsp.syntax.shape import ELEMENT_BITS, Index, Shape
from hlo_lsp.verify.layouts import layout_of

_BRANCHING = opcodes_with(Trait.BRANCHES)
_READS_ACROSS = opcodes_with(Trait.READS_ACROSS)
# Library calls that may write over one operand. Older GPU dumps do not declare it.
_OVERWRITTEN_OPERAND = {
    "__cublas$gemm": 2,
    "__cublas$lt$matmul": 2,
    "__cublas$triangularSolve": 1,
    "__cusolver$cholesky": 0,
    "__cudnn$convBiasActivationForward": 3,
}


class Sharing:
    def __init__(self, dataflow: HloDataflowAnalysis, in_place: AliasInfo) -> None:
        self._dataflow = dataflow
        self._in_place = in_place
        self._fused = cache(_dataflow_inside)
        self._feeds_only_elementwise = cache(_feeds_only_elementwise)

    def can_share(self, operand: HloPosition, output: HloValue) -> bool:
        """XLA's CanShareOperandBufferWithUser; `output` is defined by a user of `operand`."""
        source, user = operand.instruction, output.instruction
        if source.kind == "constant" or not same_memory(shape_at(source, operand.path), output.shape):
            return False
        if user.kind in _BRANCHING or self.is_in_place(operand, output):
            return True
        numbers = [number for number, other in enumerate(user.operands) if other is source]
        if not numbers:
            return False
        if user.kind == "fusion":
            return self._fusion_can_share(user, numbers[0], operand.path)
        if user.kind != UNKNOWN and (reused := OPCODES[user.kind].reused_operand) is not None:
            return numbers == [reused]
        if user.kind == "sort":
            return len(source.users) == 1 and (len(user.operands) == 1 or numbers == list(output.path[:1]))
        return _is_elementwise_on(user, numbers[0])

    def is_in_place(self, operand: HloPosition, output: HloValue) -> bool:
        """Whether the instruction has to write `output` over the value at `operand`."""
        pairs = self._in_place.into(output.instruction, output.path)
        values_at, operands = self._dataflow.values_at, output.instruction.operands
        return any(
            value in values_at(output.frame, operands[number], index)
            for number, index, _ in pairs
            for value in values_at(*operand)
        )

    def is_ignored(self, use: HloUse) -> bool:
        """Whether the user is a loop fusion that never looks at this part of its operand."""
        user = use.instruction
        if user.kind != "fusion" or user.attributes.get("kind") != "kLoop":
            return False
        parameter = parameter_for(user, use.operand_number)
        if parameter is None:
            return True
        if any(reader.kind not in FORWARDING for reader in parameter.users):
            return False
        return not self._fused_uses(parameter, use.path)

    def _fused_uses(self, parameter: Instruction, index: Index) -> list[HloUse]:
        dataflow = self._fused(parameter.computation)
        return dataflow.uses(HloValue(dataflow.calls.root, parameter, index))

    def _fusion_can_share(self, fusion: Instruction, number: int, index: Index) -> bool:
        body, kind = fusion.callees[0], fusion.attributes.get("kind")
        parameter, root = parameter_for(fusion, number), body.root
        if parameter is None:
            return True
        if kind == "kOutput" and root and root.kind == "add":
            # dot(a, b) + c may accumulate into c.
            products = [n for n, term in enumerate(root.operands) if term.kind in ("dot", "convolution")]
            uses = [(use.instruction, use.operand_number) for use in self._fused_uses(parameter, index)]
            return bool(products) and uses == [(root, 1 - products[0])]
        return self._feeds_only_elementwise((parameter, kind in ("kLoop", "kInput")))


def _dataflow_inside(body: Computation) -> HloDataflowAnalysis:
    return HloDataflowAnalysis(CallTree(body))


def backend_may_share(use: HloUse, output: HloValue) -> bool:
    """Whether a GPU lets the user write over this operand, though XLA's default rules do not."""
    user, number = use.instruction, use.operand_number
    if user.kind == "custom-call":
        return _OVERWRITTEN_OPERAND.get(string(user, "custom_call_target")) == number
    return user.kind == "all-reduce" and output.path in ((), (number,))


def moves_elements(user: Instruction, number: int) -> bool:
    """Whether no backend can write the output over this operand."""
    if user.kind != "fusion":
        return user.kind in _READS_ACROSS
    if user.attributes.get("kind") != "kLoop" or not (user.shape and user.shape.is_array):
        return False
    found = user.callees[0].parameters[number : number + 1]
    seen = set(found)
    for instruction in found:
        checkpoint()
        found += [later for later in instruction.users if later not in seen]
        seen.update(instruction.users)
    return any(instruction.kind in _READS_ACROSS for instruction in found)


def same_memory(first: Shape | None, second: Shape | None) -> bool:
    """Equal shapes and layouts, where a layout left out is the default one."""
    if first is None or second is None or first.bare is not second.bare:
        return False
    if first is second:
        return True
    leaves = zip(first.leaves(), second.leaves(), strict=True)
    return all(layout_of(one) == layout_of(other) for (_, one), (_, other) in leaves)


def _is_elementwise_on(user: Instruction, number: int) -> bool:
    if user.kind == "dynamic-update-slice":
        return number == 0
    if user.kind == "bitcast-convert":
        shapes = (user.shape, user.operands[0].shape)
        return len({shape and ELEMENT_BITS.get(shape.element_type) for shape in shapes}) == 1
    return user.kind in ELEMENTWISE or user.kind in ("map", "rng")


def _feeds_only_elementwise(start: tuple[Instruction, bool]) -> bool:
    """Whether all that a fused parameter leads to reads element i only to write element i.

    It is given the parameter, and whether a tuple may be on the way.
    """
    pending, seen = [start], {start[0]}
    while pending:
        checkpoint()
        instruction, tuples = pending.pop()
        for user in instruction.users:
            following = [(user, tuples)]
            if not (tuples and user.kind == "tuple"):
                numbers = [n for n, operand in enumerate(user.operands) if operand is instruction]
                if user.kind == "fusion":
                    following += [(inner, False) for n in numbers if (inner := parameter_for(user, n))]
                elif not all(_is_elementwise_on(user, number) for number in numbers):
                    return False
            pending += [item for item in following if item[0] not in seen]
            seen.update(item[0] for item in following)
    return True
