"""The figures at the head of a comparison, and the buffers, transfers and Python lines behind them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from types import MappingProxyType
from typing import Self

from hlo_lsp.analysis.cost.hlo_cost_analysis import TrueCosts
from hlo_lsp.analysis.cost.runs import Runs, Totals
from hlo_lsp.analysis.cost.transfers import transfers
from hlo_lsp.analysis.device_table import Device
from hlo_lsp.analysis.matching.fingerprints import Fingerprints
from hlo_lsp.analysis.matching.partners import Partners
from hlo_lsp.analysis.memory.spaces import DEVICE_POOL
from hlo_lsp.analysis.memory.timeline import Memory, PoolPeak, peaks
from hlo_lsp.analysis.program import program_of
from hlo_lsp.analysis.time.estimates import estimates_for
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.forks import Fork
from hlo_lsp.base.grouping import grouped
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.reports.comparison.changes import find, full_name
from hlo_lsp.reports.comparison.records import BufferChange, LineChange, SideFigures, TrafficChange
from hlo_lsp.reports.cost.collectives import Collectives
from hlo_lsp.reports.report import Subject, has_entry
from hlo_lsp.reports.source import Provenances, PythonLine, python_text
from hlo_lsp.reports.words import label, shape_text

_MOST_ROWS, _MOST_NAMES = 20, 3
# A fork comes to hold a copy of most of the graph, which for a huge module is too much memory.
_LINES_WORTH_A_FORK = range(1000, 200_000)

_Line = tuple[str, int]  # A Python file and a line of it.
_Amounts = Iterable[tuple[PythonLine | None, float]]
_Route = tuple[str, tuple[str, ...]]  # The kind of a collective, and its mesh axes.


class _Totals(NamedTuple):
    peak: PoolPeak | None = None
    flops: int | None = None
    flops_are_partial: bool = False
    transfers: list[tuple[_Route, int]] | None = None  # With the bytes of all runs.


class _Times(NamedTuple):
    total_us: float
    steps: _Amounts


class _Held(NamedTuple):
    """A buffer that is live at the peak."""

    instruction: str
    label: str
    shape: str
    padded: int
    python: str


class MeasuredSide:
    """The analyses of one side, each made when it is first asked for.

    Within its context, a fork makes them in advance, while the other side is read and matched. That is why
    their results hold names and no graph.
    """

    def __init__(self, subject: Subject) -> None:
        self.subject, self._module = subject, subject.module
        self.device = subject.evidence().device() if subject.module.scheduled else None
        self._has_entry = has_entry(subject.module)
        is_long = self._has_entry and self._module.end_line - self._module.first_line in _LINES_WORTH_A_FORK
        self._fork = Fork(
            self._totals, self._own_times, self._at_peak, self._asking_lines, is_long=is_long, can_wait=True
        )

    def __enter__(self) -> Self:
        self._fork.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._fork.__exit__()

    def totals(self) -> _Totals:
        return self._fork.result(self._totals)

    def times(self, device: Device | None) -> _Times | None:
        return self._fork.result(self._own_times) if device is self.device else self._times(device)

    def at_peak(self) -> dict[str, list[_Held]]:
        """By shape, without its layout."""
        return self._fork.result(self._at_peak)

    def asking_lines(self, route: _Route) -> _Amounts:
        pairs = zip(self.totals().transfers or (), self._fork.result(self._asking_lines), strict=True)
        return [(python, size) for (own, size), python in pairs if own == route]

    def python(self, instruction: Instruction) -> PythonLine | None:
        return self._module.derived(Provenances).of(instruction).python

    def _totals(self) -> _Totals:
        module, program = self._module, program_of(self._module)
        if not program:
            return _Totals()
        placement = self._collectives.placement
        moved = [
            ((each.kind, placement(each.collective).axes), each.bytes * each.counted_runs)
            for each in module.derived(transfers)
        ]
        peak = program.derived(peaks).get(DEVICE_POOL)
        return _Totals(peak, module.derived(Totals).total.flops, self._has_unknown_cost(), moved)

    def _own_times(self) -> _Times | None:
        return self._times(self.device)

    def _times(self, device: Device | None) -> _Times | None:
        """A transfer's part of the estimate is what nothing hides."""
        if not device or not self._has_entry:
            return None
        from hlo_lsp.reports.time.estimated import step_parts

        estimates = estimates_for(self._module, device, self.subject.evidence().cycles)
        parts = step_parts(self._module, estimates, None)
        return _Times(estimates.step.total_us, [(self.python(step), us) for step, us in parts.items()])

    def _at_peak(self) -> dict[str, list[_Held]]:
        found: dict[str, list[_Held]] = defaultdict(list)
        if program := program_of(self._module):
            device = program.derived(Memory).device
            for holding in device.live_at(device.padded_peak[1]):
                value, shape = holding.value, holding.value.shape and holding.value.shape.bare
                name, python = full_name(value.instruction), python_text(self.python(value.instruction))
                found[str(shape)].append(_Held(name, label(value), shape_text(shape), holding.padded, python))
        return found

    def _asking_lines(self) -> list[PythonLine | None]:
        moved = self._module.derived(transfers) if self._has_entry else []
        return [self._collectives.of(each).asking_line for each in moved]

    @cached_property
    def _collectives(self) -> Collectives:
        return Collectives(self._module, self.subject.evidence())

    def _has_unknown_cost(self) -> bool:
        runs, costs = self._module.derived(Runs), self._module.derived(TrueCosts)
        return None in runs.trip_counts.values() or any(
            costs.unknown_among(each.instructions) for each in runs.callers
        )


class FigureChanges:
    """If nothing `differs`, it only counts instructions."""

    def __init__(self, before: MeasuredSide, after: MeasuredSide, partners: Partners, differs: bool) -> None:
        self._before, self._after, self._partners = before, after, partners
        is_timed = differs and before.subject.module.scheduled and after.subject.module.scheduled
        devices = {side.device.name: side.device for side in (before, after) if side.device}
        self._device = devices.popitem()[1] if is_timed and len(devices) == 1 else None
        self._totals = {side: side.totals() if differs else _Totals() for side in (before, after)}
        self._times = {side: side.times(self._device) if self._device else None for side in (before, after)}

    def sides(self) -> tuple[SideFigures, SideFigures]:
        return self._of(self._before, self._partners.before), self._of(self._after, self._partners.after)

    def _of(self, side: MeasuredSide, graph: Fingerprints) -> SideFigures:
        module, (peak, flops, flops_are_partial, moved), times = (
            graph.module,
            self._totals[side],
            self._times[side],
        )
        opcodes = Counter([each.opcode for body in graph.bodies.values() for each in body.labels])
        return SideFigures(
            path=side.subject.file.path,
            module=module.name,
            instructions=opcodes.total(),
            opcodes=MappingProxyType(dict(opcodes.most_common())),
            peak_bytes=peak.bytes if peak else None,
            device_bytes=peak.padded if peak else None,
            peak_is_estimate=not module.scheduled,
            flops=flops,
            flops_are_partial=flops_are_partial,
            traffic_bytes=None if moved is None else sum(size for _, size in moved),
            device=self._device.name if self._device and times else None,
            estimated_us=round(times.total_us, 3) if times else None,
        )

    def buffers(self) -> tuple[BufferChange, ...]:
        """By shape, since the two peaks may be at different points of the program."""
        first, second = (totals.peak for totals in self._totals.values())
        if not first or not second or first.padded == second.padded:
            return ()
        before, after, partners = self._before.at_peak(), self._after.at_peak(), self._partners
        growth = {
            shape: sum(h.padded for h in after.get(shape, ())) - sum(h.padded for h in before.get(shape, ()))
            for shape in before | after
        }
        changes = []
        for shape in sorted(filter(growth.get, growth), key=lambda shape: -abs(growth[shape]))[:_MOST_ROWS]:
            olds, news = before.get(shape, []), after.get(shape, [])
            if growth[shape] > 0:
                more, fewer, module, across = news, olds, partners.before.module, partners.forward
            else:
                more, fewer, module, across = olds, news, partners.after.module, partners.backward
            held = filter(None, (find(module, each.instruction) for each in fewer))
            in_both = {full_name(across[each]) for each in held if each in across}
            extra = [each for each in more if each.instruction not in in_both] or more[:1]
            names = tuple(each.label for each in extra[:_MOST_NAMES])
            changes.append(
                BufferChange(extra[0].shape, len(olds), len(news), growth[shape], names, extra[0].python)
            )
        return tuple(changes)

    def traffic(self) -> tuple[TrafficChange, ...]:
        """By kind and mesh axes."""
        before, after = (
            grouped(totals.transfers or [], lambda each: each[0]) for totals in self._totals.values()
        )
        changes = []
        for route in before | after:
            old, new = (sum(size for _, size in side.get(route, ())) for side in (before, after))
            if old != new:
                lines = self._by_line(self._before.asking_lines(route), self._after.asking_lines(route))
                causes = [each.python for each in lines if (each.after > each.before) == (new > old)]
                changes.append(TrafficChange(*route, old, new, tuple(causes[:_MOST_NAMES])))
        return tuple(sorted(changes, key=lambda change: -abs(change.after - change.before)))

    def times(self) -> tuple[LineChange, ...]:
        olds, news = (times.steps if times else () for times in self._times.values())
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
        # An instruction's own line goes by its metadata, unless it takes one from inside its callees.
        alike = grouped(
            [pair for pair in self._partners.forward.items() if pair[0].metadata and pair[1].metadata],
            lambda pair: pair if pair[0].callees or pair[1].callees else (pair[0].metadata, pair[1].metadata),
        )
        for pairs in paced(list(alike.values())):
            before, after = self._before.python(pairs[0][0]), self._after.python(pairs[0][1])
            if before and after and not before.borrowed and not after.borrowed:
                votes[_key(before)][after] += len(pairs)
        return {line: counts.most_common(1)[0][0] for line, counts in votes.items()}


def _key(python: PythonLine) -> _Line:
    return python.file, python.line
