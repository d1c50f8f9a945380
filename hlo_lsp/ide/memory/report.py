"""Where a module's memory goes: the records of `memory --format json`. Lines count from 1."""

from collections import Counter
from collections.abc import Mapping
from types import MappingProxyType

from hlo_lsp.analysis.attribution import Attribution
from hlo_lsp.analysis.hlo_value import HloPosition
from hlo_lsp.analysis.memory.assignment import ROLES, Assignment
from hlo_lsp.analysis.memory.copies import Copy, all_copies
from hlo_lsp.analysis.memory.donation import Match, donatable
from hlo_lsp.analysis.memory.timeline import BufferKind, Holding, Memory, Timeline
from hlo_lsp.analysis.program import Program
from hlo_lsp.analysis.sizes import capped
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.records import Record, fields_of
from hlo_lsp.ide.memory import copy_words
from hlo_lsp.ide.memory.words import estimate_reasons, measured, shape_text
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.verify.checked import Checked


class PythonLine(Record):
    file: str
    line: int
    function: str


class PythonOrigin(PythonLine):
    borrowed: bool  # The instruction has no line of its own, and this is a neighbour's.


class PeakInstruction(Record):
    name: str
    line: int
    op_name: str
    python: PythonOrigin | None


class Placement(Record):
    number: int
    offset: int


class LiveBuffer(Record):
    name: str
    line: int
    shape: str
    bytes: int
    padded_bytes: int
    kind: BufferKind
    space: int
    range: tuple[int, int]
    op_name: str
    python: PythonOrigin | None
    allocation: Placement | None


class LineGroup(Record):
    """Buffers without a line are grouped by their kind, so that the groups add up to the peak."""

    python: PythonLine | None
    kind: str | None
    bytes: int
    padded_bytes: int
    buffers: int


class Peak(Record):
    peak_bytes: int
    peak_step: int
    peak_instruction: PeakInstruction
    padded_bytes: int
    padded_peak_bytes: int
    padded_peak_step: int
    split: Mapping[str, int]
    at_peak: tuple[LiveBuffer, ...]
    by_python_line: tuple[LineGroup, ...]


class _InSpace(Record):
    space: int


class SpacePeak(Peak, _InSpace):
    """The fields of the last base come first."""


class XlaSpace(Record):
    space: int
    total_bytes: int
    split: Mapping[str, int]


class XlaTotals(Record):
    report: str
    total_bytes: int
    spaces: tuple[XlaSpace, ...]


class XlaMismatch(Record):
    report: str
    mismatch: str


class Donatable(Record):
    name: str
    line: int
    parameter: int
    index: tuple[int, ...]
    shape: str
    bytes: int
    op_name: str
    output: tuple[int, ...]


class ExplainedCopy(Record):
    name: str
    line: int
    shape: str
    bytes: int
    runs: int | None
    why: str
    reason: str
    op_name: str
    python: PythonOrigin | None


class _Heading(Record):
    module: str
    scheduled: bool
    estimate: tuple[str, ...]
    steps: int


class MemoryReport(Peak, _Heading):
    spaces: tuple[SpacePeak, ...]
    xla: XlaTotals | XlaMismatch | None
    donatable_bytes: int
    donatable: tuple[Donatable, ...]
    copies: tuple[ExplainedCopy, ...]


def report(checked: Checked, module: Module, assignment: Assignment | None = None) -> MemoryReport:
    program = measured(module)
    memory = program.derived(Memory)
    fitting = assignment if assignment and not assignment.mismatch(program) else None
    peaks = {t: fields_of(_peak(program, t, fitting)) for t in {memory.whole, *memory.spaces.values()}}
    copies = map(_copy, paced(all_copies(program)))
    parameters = tuple(_donatable(program, match) for match in paced(donatable(program)))
    return MemoryReport(
        module.name,
        module.scheduled,
        estimate_reasons(checked, program),
        program.calls.length,
        **peaks[memory.whole],
        spaces=tuple(SpacePeak(space, **peaks[timeline]) for space, timeline in memory.spaces.items()),
        xla=assigned(assignment, program) if assignment else None,
        donatable_bytes=sum(parameter.bytes for parameter in parameters),
        donatable=parameters,
        copies=tuple(sorted(copies, key=lambda copy: -copy.bytes * (1 if copy.runs is None else copy.runs))),
    )


def assigned(assignment: Assignment, program: Program) -> XlaTotals | XlaMismatch:
    if mismatch := assignment.mismatch(program):
        return XlaMismatch(assignment.name, mismatch)
    by_space: dict[int, Counter[str]] = {}
    for allocation in paced(assignment.allocations):
        by_space.setdefault(allocation.space, Counter())[allocation.role] += allocation.bytes
    spaces = tuple(
        XlaSpace(space, roles.total(), {r: roles[r] for r in ROLES if r in roles})
        for space, roles in sorted(by_space.items())
    )
    return XlaTotals(assignment.name, sum(space.total_bytes for space in spaces), spaces)


def _peak(program: Program, timeline: Timeline, assignment: Assignment | None) -> Peak:
    live, step = timeline.live_at(timeline.peak_step), program.calls.at(timeline.peak_step)
    buffers = tuple(_buffer(holding, assignment) for holding in paced(live))
    return Peak(
        timeline.peak_bytes,
        timeline.peak_step,
        PeakInstruction(step.name, step.instruction.line + 1, *_origin(step.instruction)),
        sum(holding.padded for holding in live),
        *timeline.padded_peak,
        MappingProxyType({kind.value: sum(h.bytes for h in live if h.kind is kind) for kind in BufferKind}),
        buffers,
        _by_line(buffers),
    )


def _origin(instruction: Instruction) -> tuple[str, PythonOrigin | None]:
    op_name, frame, lender = instruction.computation.module.derived(Attribution).of(instruction)
    return op_name, PythonOrigin(frame.file, frame.line, frame.function, bool(lender)) if frame else None


def _buffer(holding: Holding, assignment: Assignment | None) -> LiveBuffer:
    value, start, end, kind, space, size, padded = holding
    slot = assignment.slot_of(value) if assignment else None
    placement = Placement(slot.allocation.number, slot.offset) if slot else None
    line, shape, origin = value.instruction.line + 1, shape_text(value.shape), _origin(value.instruction)
    return LiveBuffer(value.name, line, shape, size, padded, kind, space, (start, end), *origin, placement)


def _copy(copy: Copy) -> ExplainedCopy:
    instruction, shape, size = copy.result.instruction, shape_text(copy.after), capped(copy.after.byte_size)
    runs, reason = copy_words.run_count(copy), copy_words.reason(copy, copy_words.PLAIN)
    line, origin = instruction.line + 1, _origin(instruction)
    return ExplainedCopy(copy.result.name, line, shape, size, runs, copy.why.value, reason, *origin)


def _donatable(program: Program, match: Match) -> Donatable:
    parameter, path, shape = match.parameter
    name, line = HloPosition(program.calls.root, parameter, path).name, parameter.line + 1
    size, (op_name, _) = capped(shape.byte_size), _origin(parameter)
    return Donatable(name, line, parameter.number, path, shape_text(shape), size, op_name, match.output.path)


def _by_line(buffers: tuple[LiveBuffer, ...]) -> tuple[LineGroup, ...]:
    groups: dict[object, list[LiveBuffer]] = {}
    for buffer in paced(buffers):
        python = buffer.python
        groups.setdefault((python.file, python.line) if python else buffer.kind, []).append(buffer)
    return tuple(sorted(map(_line_group, groups.values()), key=lambda group: -group.bytes))


def _line_group(buffers: list[LiveBuffer]) -> LineGroup:
    origin = buffers[0].python
    python = PythonLine(origin.file, origin.line, origin.function) if origin else None
    size, padded = sum(b.bytes for b in buffers), sum(b.padded_bytes for b in buffers)
    return LineGroup(python, None if python else buffers[0].kind, size, padded, len(buffers))
