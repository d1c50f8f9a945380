"""The Python line behind an instruction, even one that XLA added without metadata."""

from hlo_lsp.analysis.scopes import name_around
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.ir.opcode_traits import Trait
from hlo_lsp.ir.opcodes import opcodes_with
from hlo_lsp.ir.source_map import StackFrame, has_frames, user_frame_of
from hlo_lsp.syntax.values.metadata import written_source

_MOST_NEIGHBOURS = 24
_WRAPPERS = opcodes_with(Trait.OWNS_CALLEE)
_CONTROL_FLOW = opcodes_with(Trait.CONTROL_FLOW)


class Origin(NamedTuple):
    op_name: str
    frame: StackFrame | None
    lender: Instruction | None = None  # The neighbour whose line this is.
    same_stack: Instruction | None = None  # The first that was seen with the call stack that `frame` is in.


class Attribution:
    """Use through `Module.derived`."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._by_metadata = {"": Origin("", None)}
        self._by_stack: dict[int, Instruction] = {}
        self._from_inside: dict[Instruction, Origin] = {}
        self._borrowed: dict[Instruction, Origin] = {}
        self._has_frames = has_frames(module)

    def of(self, instruction: Instruction) -> Origin:
        """An argument of the program has a name but no line, and borrows none."""
        own = self._own(instruction) if instruction.callees else self._written(instruction)
        if own.frame or not self._has_frames:
            return own
        if instruction.opcode == "parameter" and instruction.computation is self._module.entry:
            return own
        if instruction not in self._borrowed:
            self._borrowed[instruction] = self._from_neighbours(instruction, own)
        return self._borrowed[instruction]

    def _from_neighbours(self, instruction: Instruction, own: Origin) -> Origin:
        near = [instruction]
        for other in near:
            if (found := self._own(other)).frame:
                return Origin(own.op_name or found.op_name, found.frame, other, found.same_stack)
            if len(near) < _MOST_NEIGHBOURS:
                near += [n for n in _neighbours(other) if n not in near and n.opcode != "constant"]
        return own

    def _own(self, instruction: Instruction) -> Origin:
        """What has no metadata of its own takes it from the instructions inside it."""
        if not self._looks_inside(instruction):
            return self._written(instruction)
        pending = [instruction]
        while pending:
            caller = pending.pop()
            if caller in self._from_inside:
                continue
            inside = [each for callee in caller.callees for each in paced(callee.instructions)]
            callers = [each for each in inside if each.callees and each not in self._from_inside]
            if missing := list(filter(self._looks_inside, callers)):
                pending += [caller, *missing]
                continue
            self._from_inside[caller] = self._summarised(caller, inside)
        return self._from_inside[instruction]

    def _looks_inside(self, instruction: Instruction) -> bool:
        if instruction.kind in _WRAPPERS:
            written = self._written(instruction)
            return not (written.frame if self._has_frames else written.op_name)
        return instruction.kind in _CONTROL_FLOW and not self._written(instruction).op_name

    def _summarised(self, caller: Instruction, inside: list[Instruction]) -> Origin:
        """A fusion goes by its last instruction that has a line, or else a name."""
        written, named = self._written(caller), []
        for each in paced(inside[::-1]):
            origin = self._from_inside.get(each) or self._written(each)
            if origin.frame and caller.kind in _WRAPPERS:
                return origin
            if origin.op_name:
                named.append(origin)
        if caller.kind in _WRAPPERS:
            return named[0] if named and not written.op_name else written
        names = [origin.op_name for origin in reversed(named)]
        primitive = "cond" if caller.kind == "conditional" else caller.kind
        return written._replace(op_name=name_around(names, primitive)) if names else written

    def _written(self, instruction: Instruction) -> Origin:
        origin = self._by_metadata.get(instruction.metadata)
        if origin is None:
            source = written_source(instruction.metadata)
            stack_id, frame = source.stack_frame_id, user_frame_of(self._module, source)
            first = self._by_stack.setdefault(stack_id, instruction) if stack_id else None
            origin = self._by_metadata[instruction.metadata] = Origin(source.op_name, frame, None, first)
        return origin


def _neighbours(instruction: Instruction) -> list[Instruction]:
    """Users first: XLA adds an instruction for the sake of what reads it."""
    computation = instruction.computation
    at_edge = instruction.opcode == "parameter" or instruction is computation.root
    callers = computation.callers[:1] if at_edge else []
    return [*instruction.users[:_MOST_NEIGHBOURS], *instruction.operands[:_MOST_NEIGHBOURS], *callers]
