"""Builds the report of where a module's memory goes."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from types import MappingProxyType

from hlo_lsp.analysis.attribution import Attribution, Origin
from hlo_lsp.analysis.hlo_value import HloPosition
from hlo_lsp.analysis.memory.assignment import ROLES, Assignment
from hlo_lsp.analysis.memory.blame import Blame
from hlo_lsp.analysis.memory.copies import Copy, all_copies
from hlo_lsp.analysis.memory.donation import Match, donatable
from hlo_lsp.analysis.memory.timeline import BufferKind, Holding, Memory, Timeline
from hlo_lsp.analysis.program import Program
from hlo_lsp.analysis.sizes import capped, memory_space, padded_dimensions
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.records import fields_of
from hlo_lsp.ide.memory import copy_words
from hlo_lsp.ide.memory.groups import by_line, by_scope
from hlo_lsp.ide.memory.padding_words import padding_reason
from hlo_lsp.ide.memory.records import (
    Donatable,
    ExplainedCopy,
    LiveBuffer,
    MemoryReport,
    PaddedDimension,
    PaddedPeak,
    Padding,
    Peak,
    PeakInstruction,
    Placement,
    PythonOrigin,
    SpacePeak,
    Writer,
    XlaMismatch,
    XlaSpace,
    XlaTotals,
)
from hlo_lsp.ide.memory.verdict import out_of_memory, verdict
from hlo_lsp.ide.memory.words import estimate_reasons, measured, shape_text
from hlo_lsp.ide.space_words import space_name
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.syntax.shape import Shape
from hlo_lsp.verify.checked import Checked
from hlo_lsp.workspace.devices import Capacity, device_beside
from hlo_lsp.workspace.dumps import assignment_beside
from hlo_lsp.workspace.file import File
from hlo_lsp.workspace.memory_logs import Failure, failures_beside


def file_report(
    file: File,
    module: Module,
    limit: Capacity | None = None,
    failures: Sequence[Failure] = (),
    on_error: Callable[[str], object] = str,
) -> MemoryReport:
    """The report with what lies beside the file: XLA's assignment, the device, and logs."""
    assignment, device = assignment_beside(file.path, on_error), device_beside(file.path)
    return report(file.checked, module, assignment, limit, device, failures or failures_beside(file.path))


def report(
    checked: Checked,
    module: Module,
    assignment: Assignment | None = None,
    limit: Capacity | None = None,
    device: Capacity | None = None,
    failures: Sequence[Failure] = (),
) -> MemoryReport:
    program = measured(module)
    memory = program.derived(Memory)
    xla = assigned(assignment, program) if assignment else None
    peaks = _Peaks(program, assignment if isinstance(xla, XlaTotals) else None)
    plain = {t: fields_of(peaks.plain(t)) for t in {memory.whole, *memory.spaces.values()}}
    padded = {space: peaks.padded(timeline) for space, timeline in memory.spaces.items()}
    main, allocated = padded.get(0) or peaks.padded(Timeline([], program.calls.length)), xla_space(xla, 0)
    failure = out_of_memory(failures, main, allocated)
    if failure and failure.matches and failure.available_bytes:  # XLA knows best what was available.
        device = Capacity(
            failure.available_bytes, device.source if device else f"the device in {failure.log}"
        )
    copies = map(_copy, paced(all_copies(program)))
    parameters = tuple(_donatable(program, match) for match in paced(donatable(program)))
    return MemoryReport(
        module.name,
        module.scheduled,
        estimate_reasons(checked, program),
        program.calls.length,
        main.bytes,
        **plain[memory.whole],
        spaces=tuple(
            SpacePeak(n, space_name(n, module), **plain[t], padded_peak=padded[n])
            for n, t in memory.spaces.items()
        ),
        xla=xla,
        donatable_bytes=sum(parameter.bytes for parameter in parameters),
        donatable=parameters,
        copies=tuple(sorted(copies, key=moved_bytes, reverse=True)),
        by_scope=main.by_scope,
        verdict=verdict(limit or device, main.bytes, allocated),
        out_of_memory=failure,
    )


def moved_bytes(copy: ExplainedCopy) -> int:
    """A loop with an unknown trip count is counted once."""
    return copy.bytes * (1 if copy.runs is None else copy.runs)


def xla_space(xla: XlaTotals | XlaMismatch | None, space: int) -> XlaSpace | None:
    spaces = xla.spaces if isinstance(xla, XlaTotals) else ()
    return next((each for each in spaces if each.space == space), None)


def assigned(assignment: Assignment, program: Program) -> XlaTotals | XlaMismatch:
    if mismatch := assignment.mismatch(program):
        return XlaMismatch(assignment.name, mismatch)
    by_space: dict[int, Counter[str]] = {}
    for allocation in paced(assignment.allocations):
        by_space.setdefault(allocation.space, Counter())[allocation.role] += allocation.bytes
    spaces = tuple(
        XlaSpace(space, roles.total(), MappingProxyType({r: roles[r] for r in ROLES if r in roles}))
        for space, roles in sorted(by_space.items())
    )
    return XlaTotals(assignment.name, sum(space.total_bytes for space in spaces), spaces)


class _Peaks:
    def __init__(self, program: Program, assignment: Assignment | None) -> None:
        self._program, self._assignment = program, assignment
        self._blame = program.module.derived(Blame)
        self._buffer = cache(self._describe)  # Most buffers are live at several of the peaks.

    def plain(self, timeline: Timeline) -> Peak:
        live = sorted(timeline.live_at(timeline.peak_step), key=lambda held: (-held.bytes, held.start))
        buffers = tuple(map(self._buffer, paced(live)))
        return Peak(
            timeline.peak_bytes,
            timeline.peak_step,
            self._instruction(timeline.peak_step),
            sum(holding.padded for holding in live),
            *timeline.padded_peak,
            _by_kind((holding.kind, holding.bytes) for holding in live),
            buffers,
            tuple(sorted(by_line(buffers), key=lambda group: -group.bytes)),
        )

    def padded(self, timeline: Timeline) -> PaddedPeak:
        size, step = timeline.padded_peak
        live = timeline.live_at(step)
        buffers = tuple(map(self._buffer, paced(live)))
        return PaddedPeak(
            size,
            sum(holding.bytes for holding in live),
            step,
            self._instruction(step),
            _by_kind((holding.kind, holding.padded) for holding in live),
            sum(buffer.padded_bytes for buffer in buffers if buffer.saved_for_backward),
            buffers,
            tuple(sorted(by_scope(buffers), key=lambda group: -group.padded_bytes)),
            tuple(sorted(by_line(buffers), key=lambda group: -group.padded_bytes)),
            tuple(sorted(_paddings(live), key=lambda padding: -padding.wasted_bytes)),
        )

    def _instruction(self, number: int) -> PeakInstruction:
        step = self._program.calls.at(number)
        return PeakInstruction(step.name, step.instruction.line + 1, *_origin(step.instruction))

    def _describe(self, holding: Holding) -> LiveBuffer:
        value, cause = holding.value, self._blame.of(holding)
        slot = self._assignment.slot_of(value) if self._assignment else None
        return LiveBuffer(
            name=value.name,
            line=value.instruction.line + 1,
            shape=shape_text(value.shape),
            bytes=holding.bytes,
            padded_bytes=holding.padded,
            kind=holding.kind,
            space=holding.space,
            range=(holding.start, holding.end),
            op_name=cause.origin.op_name,
            python=_python(cause.origin),
            allocation=Placement(slot.allocation.number, slot.offset) if slot else None,
            scope=cause.scope.path,
            phase=cause.scope.phase,
            saved_for_backward=cause.is_saved,
            written_by=Writer(cause.writer.name, cause.writer.instruction.line + 1) if cause.writer else None,
        )


def _by_kind(sizes: Iterable[tuple[BufferKind, int]]) -> MappingProxyType[str, int]:
    totals = {kind.value: 0 for kind in BufferKind}
    for kind, size in sizes:
        totals[kind] += size
    return MappingProxyType(totals)


def _paddings(live: list[Holding]) -> Iterable[Padding]:
    by_shape: dict[Shape, list[Holding]] = {}
    for holding in paced(live):
        if holding.padded > holding.bytes and (shape := holding.value.shape):
            by_shape.setdefault(shape, []).append(holding)
    for shape, holdings in by_shape.items():
        value, wasted = holdings[0].value, sum(each.padded - each.bytes for each in holdings)
        grown = tuple(PaddedDimension(*d) for d in padded_dimensions(shape) if d.padded_size > d.size)
        line, reason = value.instruction.line + 1, padding_reason(shape)
        yield Padding(value.name, line, shape_text(shape), len(holdings), wasted, grown, reason)


def _origin(instruction: Instruction) -> tuple[str, PythonOrigin | None]:
    origin = instruction.computation.module.derived(Attribution).of(instruction)
    return origin.op_name, _python(origin)


def _python(origin: Origin) -> PythonOrigin | None:
    frame = origin.frame
    return PythonOrigin(frame.file, frame.line, frame.function, bool(origin.lender)) if frame else None


def _copy(copy: Copy) -> ExplainedCopy:
    instruction, shape, size = copy.result.instruction, shape_text(copy.after), capped(copy.after.byte_size)
    runs, reason = copy_words.run_count(copy), copy_words.reason(copy, copy_words.PLAIN)
    line, origin = instruction.line + 1, _origin(instruction)
    why, spaces = copy.why.value, (memory_space(copy.before), memory_space(copy.after))
    return ExplainedCopy(copy.result.name, line, shape, size, runs, why, reason, *origin, *spaces)


def _donatable(program: Program, match: Match) -> Donatable:
    parameter, path, shape = match.parameter
    name, line = HloPosition(program.calls.root, parameter, path).name, parameter.line + 1
    size, (op_name, _) = capped(shape.byte_size), _origin(parameter)
    return Donatable(name, line, parameter.number, path, shape_text(shape), size, op_name, match.output.path)
