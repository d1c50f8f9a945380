"""Which operation a buffer is there for, and whether it is saved for the backward pass.

A scan allocates a stack before its loop, and fills one slice of it in each iteration. The stack is
blamed on what makes the slices, here `product`:

    stack = f32[4,8] custom-call(), custom_call_target="AllocateBuffer"
    body { product = f32[1,8] dot(...)   filled = f32[4,8] dynamic-update-slice(stack, product, i, zero) }
"""

from functools import cache
from itertools import accumulate, pairwise

from hlo_lsp.analysis.attribution import Attribution, Origin
from hlo_lsp.analysis.hlo_value import HloValue, make
from hlo_lsp.analysis.memory.buffers import BufferKind
from hlo_lsp.analysis.memory.timeline import Holding
from hlo_lsp.analysis.program import Program, program_of
from hlo_lsp.analysis.scopes import Scope, Scopes
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.attributes import string
from hlo_lsp.ir.handoffs import Edge, Handoffs, arguments_for
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.ir.source_map import op_name
from hlo_lsp.syntax.shape import Index

_COPIES = opcodes_with(Trait.COPIES)
NO_SCOPE = Scope("", "other")

_WRAPPERS = Handoffs(Edge.TUPLE, Edge.ELEMENT, Edge.BARRIER, Edge.FUSION, Edge.CALL)
_REARRANGING = opcodes_with(Trait.REARRANGES)
_MOST_STEPS_BACK = 32
_BACKWARD = ("backward", "recomputed")


class Cause(NamedTuple):
    origin: Origin
    scope: Scope
    writer: HloValue | None  # For a stack, what writes its slices in the loop.
    is_saved: bool  # The forward pass makes it, and the backward pass needs it.


class Blame:
    """Use through `Module.derived`, since it depends on metadata."""

    def __init__(self, module: Module) -> None:
        program = program_of(module)
        assert program  # Nothing else has buffers.
        self._program = program
        self._attribution = module.derived(Attribution)
        self._scopes = module.derived(Scopes)
        self._writers = program.derived(stack_writers)
        self._is_backward = cache(self._runs_backward)
        self._is_saved = cache(self._outlasts_forward)
        self._turn: int | None = None

    def of(self, holding: Holding) -> Cause:
        instruction, writer = holding.value.instruction, self._writers.get(holding.value)
        if writer:
            instruction = _slice_maker(writer)
        origin = self._attribution.of(instruction)
        if holding.kind is BufferKind.PARAMETER:  # Its `op_name` is an argument's name.
            return Cause(origin, NO_SCOPE, None, False)
        scope = self._scope_of_source(instruction) or self._scopes.of(instruction, origin.op_name)
        return make(Cause, (origin, scope, writer, scope.phase == "forward" and self._is_saved(holding)))

    def _scope(self, instruction: Instruction) -> Scope:
        return self._scopes.of(instruction, self._attribution.of(instruction).op_name)

    def _scope_of_source(self, instruction: Instruction) -> Scope | None:
        """XLA's own copy of an activation belongs with the activation, though it borrows its user's line."""
        if instruction.kind not in _COPIES or op_name(instruction):
            return None
        source = instruction.operands[0]
        scope = self._scopes.of(source, op_name(source))
        return scope if scope.phase == "forward" else None

    def _outlasts_forward(self, holding: Holding) -> bool:
        if holding.kind is not BufferKind.TEMPORARY:
            return False
        # XLA's rematerialized clones keep a forward `op_name`, and differ only in their names.
        if ".remat" in holding.value.instruction.name and holding.start > self.turn:
            return False
        # The reads stop where a loop takes the value over, but the buffer's last step does not.
        reads = self._program.real_uses.reads
        last = self._program.calls.at(holding.end).instruction
        return self._is_backward(last) or any(
            self._is_backward(use.instruction) for use in reads(holding.value)
        )

    def _runs_backward(self, reader: Instruction) -> bool:
        """A gradient is often fused into the optimizer's update, which is in neither pass."""
        phase = self._scope(reader).phase
        fused = reader.callees[0].instructions if phase == "other" and reader.kind == "fusion" else []
        return phase in _BACKWARD or any(self._scopes.of(i, op_name(i)).phase in _BACKWARD for i in fused)

    @property
    def turn(self) -> int:
        """The step that best divides the forward pass from the backward pass, which a schedule may mix."""
        if self._turn is None:
            phases = [self._scopes.of(i, op_name(i)).phase for _, i in paced(self._program.calls.schedule())]
            lead = list(accumulate((phase == "forward") - (phase in _BACKWARD) for phase in phases))
            self._turn = lead.index(max(lead))
        return self._turn


def stack_writers(program: Program) -> dict[HloValue, HloValue]:
    """For each blank array that a callee goes on to fill by slices, the value that does so. Use `derived`."""
    writers = {}
    for buffer in paced(program.aliasing.shared):
        values = sorted((value for value in buffer.values if not value.is_phi), key=lambda value: value.order)
        for first, second in pairwise(values):
            if second.frame.depth > first.frame.depth and _update(second) and _is_blank(first):
                writers[first] = second
    return writers


def _makers(instruction: Instruction, index: Index) -> list[Instruction]:
    """What computes an array comes last, after the instructions that only rearrange it."""
    found = []
    for _ in range(_MOST_STEPS_BACK):
        callers = instruction.computation.callers
        if instruction.kind == "parameter" and len(callers) == 1 and callers[0].kind != "while":
            sources = [(argument, index) for argument in arguments_for(instruction, callers[0])]
        elif _WRAPPERS.edge(instruction):
            handoffs = _WRAPPERS.sources(instruction, index, instruction.callees)
            sources = [(handoff.instruction, handoff.path) for handoff in handoffs]
        else:
            found.append(instruction)
            is_same_data = instruction.kind in _REARRANGING or instruction.kind == "reduce-precision"
            sources = [(instruction.operands[0], index)] if is_same_data else []
        if not sources:
            break
        instruction, index = sources[0]
    return found


def _is_blank(value: HloValue) -> bool:
    """Whether it is uninitialized, or one scalar repeated."""
    for maker in _makers(value.instruction, value.path)[-1:]:
        if maker.kind == "custom-call":
            return string(maker, "custom_call_target") == "AllocateBuffer"
        if maker.kind == "broadcast" and (repeated := maker.operands[0].shape):
            return not repeated.dims
    return False


def _update(value: HloValue) -> Instruction | None:
    makers = _makers(value.instruction, value.path)
    return makers[-1] if makers and makers[-1].kind == "dynamic-update-slice" else None


def _slice_maker(writer: HloValue) -> Instruction:
    """The update itself has the line of the scan. A slice that is the loop's carry has no better one."""
    update = _update(writer)
    makers = [update, *_makers(update.operands[1], ())] if update else []
    return next((maker for maker in reversed(makers) if op_name(maker)), writer.instruction)
