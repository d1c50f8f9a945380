"""Follows a value back to what really made it, and on to what really reads it.

`HloDataflowAnalysis` sees through tuples and control flow, but stops at a phi and at a fusion.
These walks go on through both.
"""

from collections.abc import Iterable, Iterator

from hlo_lsp.analysis.calls import ASYNC
from hlo_lsp.analysis.dataflow.hlo_dataflow_analysis import returned, targets
from hlo_lsp.analysis.hlo_value import HloPosition, HloValue
from hlo_lsp.analysis.program import Program, program_around
from hlo_lsp.base.cancellation import checkpoint, paced
from hlo_lsp.ir.handoffs import arguments_for, parameter_for
from hlo_lsp.ir.linking import text_order, written
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.syntax.shape import Index


def makers(instruction: Instruction) -> list[Instruction]:
    """Several where a loop, a conditional or a shared callee's callers each give it a value."""
    found = []
    walk = _Walk()
    walk.add_everywhere(instruction, ())
    for program, value in walk:
        maker, path = value.instruction, value.path
        if value.is_phi:
            walk.add_values(program, program.dataflow.inputs(value))
        elif maker.kind == "fusion" and (root := maker.callees[0].root):
            walk.add_everywhere(root, path)
        elif maker.kind == "parameter" and (fusions := _fusions(maker.computation)):
            for fusion in fusions:
                for operand in arguments_for(maker, fusion):
                    walk.add_everywhere(operand, path)
        else:
            found.append(maker)
    return _in_text_order(found)


def readers(instruction: Instruction) -> list[Instruction]:
    """Of a tuple, those of all its arrays."""
    found = []
    walk = _Walk()
    for path in [index for index, _ in instruction.shape.leaves()] if instruction.shape else [()]:
        walk.add_everywhere(instruction, path)
    for program, value in walk:
        for use in program.real_uses.reads(value):
            if use.instruction.kind == "fusion":
                if parameter := parameter_for(use.instruction, use.operand_number):
                    walk.add_everywhere(parameter, use.path)
            elif use.instruction.kind not in ASYNC:  # These only hold it for their callee.
                found.append(use.instruction)
        positions, uses = program.dataflow.trace(value)
        for use in uses:
            if use.instruction in use.frame.children:  # A phi may stand in the way.
                walk.add_places(program, targets(use))
        for frame, holder, path in positions:
            if holder is frame.computation.root:
                found += [site.caller for site in frame.sites if site.is_condition]
                walk.add_places(program, returned(frame, path))
                for fusion in _fusions(frame.computation):
                    walk.add_everywhere(fusion, path)
    return _in_text_order(found)


def other_names(instruction: Instruction, most: int = 200) -> list[Instruction]:
    """Instructions that are the very same value, as seen from its first call site."""
    program = program_around(instruction.computation)
    holders = [
        place.instruction
        for frame in program.frames(instruction.computation)[:1]
        for value in program.dataflow.values_at(frame, instruction)
        for place in program.dataflow.positions(value)
        if not place.path and place.instruction is not instruction
    ]
    return [holder for holder in dict.fromkeys(holders) if holder.has_written_name][:most]


class _Walk:
    """Yields each value once, including those added on the way."""

    def __init__(self) -> None:
        self._pending: list[tuple[Program, HloValue]] = []
        self._seen: set[HloValue] = set()
        self._visited: set[tuple[Instruction, Index]] = set()

    def add_everywhere(self, instruction: Instruction, path: Index) -> None:
        """At each call site of its computation."""
        if (instruction, path) not in self._visited:
            self._visited.add((instruction, path))
            program = program_around(instruction.computation)
            frames = program.frames(instruction.computation)
            self.add_places(program, (HloPosition(frame, instruction, path) for frame in frames))

    def add_places(self, program: Program, places: Iterable[HloPosition]) -> None:
        for place in places:
            self.add_values(program, program.dataflow.values_at(*place))

    def add_values(self, program: Program, values: Iterable[HloValue]) -> None:
        checkpoint()
        for value in values:
            if value not in self._seen:
                self._seen.add(value)
                self._pending.append((program, value))

    def __iter__(self) -> Iterator[tuple[Program, HloValue]]:
        while self._pending:
            checkpoint()
            yield self._pending.pop()


def _fusions(computation: Computation) -> list[Instruction]:
    return [caller for caller in paced(computation.callers) if caller.kind == "fusion"]


def _in_text_order(instructions: list[Instruction]) -> list[Instruction]:
    return sorted(dict.fromkeys(map(written, instructions)), key=text_order)
