"""The figures at the head of a comparison, and the buffers, transfers and Python lines behind them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from types import MappingProxyType

from hlo_lsp.analysis.cost.hlo_cost_analysis import TrueCosts
from hlo_lsp.analysis.cost.runs import Runs, Totals
from hlo_lsp.analysis.cost.transfers import transfers
from hlo_lsp.analysis.device_table import Device
from hlo_lsp.analysis.matching.fingerprints import Fingerprints
from hlo_lsp.analysis.matching.partners import Partners
from hlo_lsp.analysis.memory.spaces import DEVICE_POOL
from hlo_lsp.analysis.memory.timeline import Holding, Memory, peaks
from hlo_lsp.analysis.program import program_of
from hlo_lsp.analysis.time.estimates import Estimates
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.grouping import grouped
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.reports.comparison.records import BufferChange, LineChange, SideFigures, TrafficChange
from hlo_lsp.reports.cost.collectives import Collectives
from hlo_lsp.reports.cost.records import Collective
from hlo_lsp.reports.report import Subject
from hlo_lsp.reports.source import Provenances, PythonLine, python_text
from hlo_lsp.reports.time.estimated import step_parts
from hlo_lsp.reports.words import label, shape_text
from hlo_lsp.syntax.shape import Shape

_MOST_ROWS, _MOST_NAMES = 20, 3

_Line = tuple[str, int]  # A Python file and a line of it.
_Amounts = Iterable[tuple[PythonLine | None, float]]


class MeasuredSide:
    """With a `device`, it also estimates time. Unless `is_wanted`, it only counts instructions."""

    def __init__(self, subject: Subject, graph: Fingerprints, is_wanted: bool, device: Device | None) -> None:
        self._subject, self._graph, self._module = subject, graph, subject.module
        self._program = program_of(subject.module) if is_wanted else None
        self._device = device if self._program else None

    def figures(self) -> SideFigures:
        module, program = self._module, self._program
        opcodes = Counter([each.opcode for body in self._graph.bodies.values() for each in body.labels])
        peak = program.derived(peaks).get(DEVICE_POOL) if program else None
        return SideFigures(
            path=self._subject.file.path,
            module=module.name,
            instructions=opcodes.total(),
            opcodes=MappingProxyType(dict(opcodes.most_common())),
            peak_bytes=peak.bytes if peak else None,
            device_bytes=peak.padded if peak else None,
            peak_is_estimate=not module.scheduled,
            flops=module.derived(Totals).total.flops if program else None,
            flops_are_partial=bool(program) and self._has_unknown_cost(),
            traffic_bytes=sum(each.total_bytes for each in self.collectives) if program else None,
            device=self._device.name if self._device else None,
            estimated_us=round(self._estimates.step.total_us, 3) if self._estimates else None,
        )

    @cached_property
    def collectives(self) -> list[Collective]:
        if not self._program:
            return []
        return list(
            map(Collectives(self._module, self._subject.evidence()).of, self._module.derived(transfers))
        )

    def at_peak(self) -> dict[Shape | None, list[Holding]]:
        if not self._program:
            return {}
        device = self._program.derived(Memory).device
        return grouped(
            device.live_at(device.padded_peak[1]), lambda held: held.value.shape and held.value.shape.bare
        )

    def times(self) -> dict[Instruction, float]:
        """Each step's part of the whole estimate. A transfer's is what nothing hides."""
        return step_parts(self._module, self._estimates, None) if self._estimates else {}

    def python(self, instruction: Instruction) -> PythonLine | None:
        return self._module.derived(Provenances).of(instruction).python

    @cached_property
    def _estimates(self) -> Estimates | None:
        return (
            Estimates(self._module, self._device, self._subject.evidence().cycles) if self._device else None
        )

    def _steps(self) -> list[Instruction]:
        return [each for home in self._module.derived(Runs).callers for each in paced(home.instructions)]

    def _has_unknown_cost(self) -> bool:
        is_unknown = self._module.derived(TrueCosts).is_unknown
        return None in self._module.derived(Runs).trip_counts.values() or any(map(is_unknown, self._steps()))


class FigureChanges:
    def __init__(self, before: MeasuredSide, after: MeasuredSide, partners: Partners) -> None:
        self._before, self._after, self._partners = before, after, partners

    def buffers(self) -> tuple[BufferChange, ...]:
        """By shape, since the two peaks may be at different points of the program."""
        before, after, partners = self._before.at_peak(), self._after.at_peak(), self._partners
        growth = {
            shape: sum(h.padded for h in after.get(shape, ())) - sum(h.padded for h in before.get(shape, ()))
            for shape in before | after
        }
        changes = []
        for shape in sorted(filter(growth.get, growth), key=lambda shape: -abs(growth[shape]))[:_MOST_ROWS]:
            olds, news = before.get(shape, []), after.get(shape, [])
            if growth[shape] > 0:
                side, more, fewer, partner = self._after, news, olds, partners.backward
            else:
                side, more, fewer, partner = self._before, olds, news, partners.forward
            in_both = {holding.value.instruction for holding in fewer}
            extra = [h.value for h in more if partner.get(h.value.instruction) not in in_both] or [
                more[0].value
            ]
            names, python = (
                tuple(map(label, extra[:_MOST_NAMES])),
                python_text(side.python(extra[0].instruction)),
            )
            changes.append(
                BufferChange(shape_text(shape), len(olds), len(news), growth[shape], names, python)
            )
        return tuple(changes)

    def traffic(self) -> tuple[TrafficChange, ...]:
        """By kind and mesh axes."""
        before, after = (
            grouped(side.collectives, lambda each: (each.kind, each.axes))
            for side in (self._before, self._after)
        )
        changes = []
        for key in before | after:
            olds, news = (
                [(each.asking_line, each.total_bytes) for each in side.get(key, ())]
                for side in (before, after)
            )
            old, new = (sum(size for _, size in parts) for parts in (olds, news))
            if old != new:
                lines = (
                    each for each in self._by_line(olds, news) if (each.after > each.before) == (new > old)
                )
                changes.append(
                    TrafficChange(*key, old, new, tuple(each.python for each in lines)[:_MOST_NAMES])
                )
        return tuple(sorted(changes, key=lambda change: -abs(change.after - change.before)))

    def times(self) -> tuple[LineChange, ...]:
        olds, news = (
            [(side.python(step), us) for step, us in side.times().items()]
            for side in (self._before, self._after)
        )
        return tuple(self._by_line(olds, news)[:_MOST_ROWS])

    def _by_line(self, olds: _Amounts, news: _Amounts) -> list[LineChange]:
        """The lines whose amounts differ, the largest change first."""
        lines: dict[_Line, PythonLine] = {}
        sums: dict[_Line, list[float]] = defaultdict(lambda: [0, 0])
        moved = ((python and self._moved_lines.get(_key(python), python), amount) for python, amount in olds)
        for side, amounts in enumerate((moved, news)):
            for python, amount in amounts:
                if python:
                    lines[_key(python)] = python
                    sums[_key(python)][side] += amount
        changes = (LineChange(lines[key], round(old, 3), round(new, 3)) for key, (old, new) in sums.items())
        return sorted((c for c in changes if c.before != c.after), key=lambda c: -abs(c.after - c.before))

    @cached_property
    def _moved_lines(self) -> dict[_Line, PythonLine]:
        """An edit of the Python file moves its lines. Each is taken to be where most of its partners are."""
        votes: dict[_Line, Counter[PythonLine]] = defaultdict(Counter)
        for old, new in paced(list(self._partners.forward.items())):
            if old.metadata and new.metadata:
                before, after = self._before.python(old), self._after.python(new)
                if before and after and not before.borrowed and not after.borrowed:
                    votes[_key(before)][after] += 1
        return {line: counts.most_common(1)[0][0] for line, counts in votes.items()}


def _key(python: PythonLine) -> _Line:
    return python.file, python.line
