"""Builds the report of a module's values.

Like XLA's, the list also has the values of computations that nothing calls. They have no range.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import combinations, repeat, starmap
from operator import attrgetter
from typing import Any

from hlo_lsp.analysis.hlo_value import HloValue
from hlo_lsp.analysis.program import Program, program_around, program_of
from hlo_lsp.analysis.real_uses import Purpose
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.records import declared_values
from hlo_lsp.base.refusal import Refused
from hlo_lsp.ir.nodes import Module
from hlo_lsp.reports.report import Subject, require_entry
from hlo_lsp.reports.values.fields import value_fields
from hlo_lsp.reports.values.records import (
    ValueOptions,
    ValueRecord,
    ValueReport,
    ValueReportWithPairs,
    ValueRow,
    ValuesByName,
)
from hlo_lsp.verify.compatibility import brief

MAX_VALUES_FOR_PAIRS = 2_000  # Pairs grow as the square of this.
_MAX_INDEX_NUMBERS = 20_000_000  # The records spell out the index of each position of each value.
_ORDER = attrgetter("order")


def build(subject: Subject, options: ValueOptions) -> ValueReport:
    module = subject.module
    if module.fragment:
        require_entry(module, "live ranges")
    report = value_report(module)
    if not options.interference:
        return report
    pairs = tuple(interfering_pairs(module)) if len(report.values) <= MAX_VALUES_FOR_PAIRS else None
    return ValueReportWithPairs(**declared_values(report), interference=pairs)


def value_report(module: Module) -> ValueReport:
    program = program_of(module)
    return ValueReport(
        module.name,
        module.scheduled,
        bool(program and program.calls.merged),
        program.usage.peak_bytes if program else 0,
        program.usage.peak_step if program else 0,
        tuple([step.name for step in program.calls.schedule()]) if program else (),
        _ListedValues(module),
    )


def listed_values(module: Module) -> dict[Program, list[HloValue]]:
    """The entry's values by step, then those of each computation that nothing calls."""
    uncalled = [c for c in module.computations if c.root and not c.callers and c is not module.entry]
    entry = program_of(module)
    listed = {entry: sorted(entry.derived(_ranges), key=_ORDER)} if entry else {}
    covered = set(entry.calls.frames_of if entry else ())
    for program in map(program_around, uncalled):
        values = [value for value in program.dataflow.values() if value.frame.computation not in covered]
        listed[program] = sorted(values, key=_ORDER)
        covered.update(program.calls.frames_of)
    return listed


def _ranges(program: Program) -> dict[HloValue, tuple[int, int]]:
    """Of every value. The peak has already found those of the values that share no buffer."""
    spans = program.spans
    ranges = dict(zip(spans.values(), zip(spans.starts, spans.ends, strict=True), strict=True))
    for buffer in paced(program.aliasing.shared):
        ranges.update(program.live_ranges.of_values(buffer))
        # A loop with an error may share an element that its operand or its callees lack.
        for value in buffer.values:
            if value.path and not value.shape:
                del ranges[value]
    return ranges


def interfering_pairs(module: Module) -> list[tuple[str, str]]:
    listed = listed_values(module)
    pairs = [pair for program, values in listed.items() for pair in program.interference.pairs(values)]
    # Nothing orders code that never runs, so only an input that is never used is apart from it.
    groups = [[v for v in values if not _is_idle(program, v)] for program, values in listed.items()]
    pairs += [(one, other) for ones, others in combinations(groups, 2) for one in ones for other in others]
    return [(one.name, other.name) for one, other in pairs]


def _is_idle(program: Program, value: HloValue) -> bool:
    return value.is_input and not program.dataflow.uses(value) and not program.dataflow.is_live_out(value)


class _ListedValues(ValuesByName):
    def __init__(self, module: Module) -> None:
        numbers: dict[HloValue, int] = {}
        entry = program_of(module)
        self._module, self._ranges = module, entry.derived(_ranges) if entry else {}
        self._listed: list[tuple[Program, HloValue, int]] = []
        for program, values in listed_values(module).items():
            firsts = map(program.aliasing.first_of, paced(values))
            buffers = [numbers.setdefault(first, len(numbers)) for first in firsts]
            self._listed += zip(repeat(program), values, buffers)
        self.buffer_count = len(numbers)

    @cached_property
    def _by_name(self) -> dict[str, tuple[Program, HloValue, int]]:
        return {entry[1].name: entry for entry in self._listed}

    def __len__(self) -> int:
        return len(self._listed)

    def __iter__(self) -> Iterator[str]:
        self._require_shallow_tuples()
        return iter(paced(list(self._by_name)))

    def __getitem__(self, name: str) -> ValueRecord:
        return ValueRecord(**self._fields(*self._by_name[name]))

    def fields_by_key(self) -> dict[str, dict[str, Any]]:
        self._require_shallow_tuples()
        return {fields["positions"][0]: fields for fields in starmap(self._fields, paced(self._listed))}

    def _require_shallow_tuples(self) -> None:
        """Raises `Refused` if all the records together would be too large."""
        # A tuple that is 3 deep has elements with indices of 1, 2 and 3 numbers.
        shapes = Counter(map(attrgetter("shape"), self._module.instructions()))
        count = sum(times * shape.depth * (shape.depth + 1) // 2 for shape, times in shapes.items() if shape)
        if count > _MAX_INDEX_NUMBERS:
            raise Refused(
                f"its tuples are too deep to list every position: their indices have {count:,} or more "
                f"numbers (the limit is {_MAX_INDEX_NUMBERS:,}); the text of `analyze` lists the values"
            )

    def _fields(self, program: Program, value: HloValue, buffer: int) -> dict[str, Any]:
        return value_fields(program.dataflow, value, buffer, self._ranges.get(value))

    def row(self, number: int) -> ValueRow:
        program, value, buffer = self._listed[number]
        last = program.real_uses.last(value)
        notes = {
            "phi": value.is_phi,
            "shared": program.aliasing.is_shared(value),
            "read-only": program.live_ranges.is_read_only(value),
            "live out": program.is_entry and program.dataflow.is_live_out(value),
            "never runs": not program.is_entry,
        }
        return ValueRow(
            value.name,
            value.instruction.line + 1,
            brief(value.shape) if value.shape else "?",
            value.bytes,
            buffer,
            self._ranges.get(value),
            "" if not last else "(result)" if last.purpose is Purpose.RESULT else last.instruction.name,
            [note for note, applies in notes.items() if applies],
        )
