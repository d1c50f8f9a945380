"""A module's values, buffers and live ranges: the records of `analyze --format json`.

Like XLA's, the list also has the values of computations that nothing calls. They have no range.
"""

from collections.abc import Mapping
from itertools import combinations
from types import MappingProxyType

from hlo_lsp.analysis.hlo_alias_analysis import HloBuffer
from hlo_lsp.analysis.hlo_value import HloValue
from hlo_lsp.analysis.program import Program, program_around, program_of
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.records import Record
from hlo_lsp.base.refusal import Refused
from hlo_lsp.ir.nodes import Computation, Module

MAX_VALUES_FOR_PAIRS = 2_000  # Pairs grow as the square of this.
MAX_INDEX_NUMBERS = 20_000_000  # A report spells out the index of each position of each value.


class ValueFacts(Record):
    phi: bool
    live_out: bool
    bytes: int
    buffer: int
    range: tuple[int, int] | None
    positions: tuple[str, ...]
    uses: tuple[tuple[str, int, tuple[int, ...]], ...]  # The user, its operand's number, and the index.


class ValueReport(Record):
    module: str
    scheduled: bool
    merged_call_sites: bool
    peak_bytes: int
    peak_step: int
    schedule: tuple[str, ...]
    values: Mapping[str, ValueFacts]


def report(module: Module) -> ValueReport:
    if (count := _index_numbers(module)) > MAX_INDEX_NUMBERS:
        raise Refused(
            f"its tuples are too deep to list every position: their indices have {count:,} or more numbers "
            f"(the limit is {MAX_INDEX_NUMBERS:,}); the text of `hlo-lsp analyze` lists the values"
        )
    program = program_of(module)
    numbers: dict[HloBuffer, int] = {}
    listed = listed_values(module).items()
    facts = {v.name: _facts(each, v, numbers) for each, values in listed for v in paced(values)}
    return ValueReport(
        module.name,
        module.scheduled,
        bool(program and program.calls.merged),
        program.usage.peak_bytes if program else 0,
        program.usage.peak_step if program else 0,
        tuple(step.name for step in program.calls.schedule()) if program else (),
        MappingProxyType(facts),
    )


def _index_numbers(module: Module) -> int:
    """At least so many: a tuple that is 3 deep has elements with indices of 1, 2 and 3 numbers."""
    depths = (each.shape.depth for each in module.instructions() if each.shape)
    return sum(depth * (depth + 1) // 2 for depth in depths)


def listed_values(module: Module) -> dict[Program, list[HloValue]]:
    """The entry's values by step, then those of each computation that nothing calls."""
    uncalled = [c for c in module.computations if c.root and not c.callers and c is not module.entry]
    covered: set[Computation] = set()
    listed = {}
    for program in filter(None, [program_of(module), *map(program_around, uncalled)]):
        values = [value for value in program.dataflow.values() if value.frame.computation not in covered]
        listed[program] = sorted(values, key=lambda value: value.order)
        covered.update(program.calls.frames_of)
    return listed


def interfering_pairs(module: Module) -> list[tuple[str, str]]:
    listed = listed_values(module)
    if (count := sum(map(len, listed.values()))) > MAX_VALUES_FOR_PAIRS:
        raise Refused(
            f"{count:,} values are too many to list in pairs (the limit is {MAX_VALUES_FOR_PAIRS:,});"
            " ask about one value in an editor, or cut out a part with `hlo-lsp extract`"
        )
    pairs = [pair for program, values in listed.items() for pair in program.interference.pairs(values)]
    # Nothing orders code that never runs, so only an input that is never used is apart from it.
    groups = [[v for v in values if not _is_idle(program, v)] for program, values in listed.items()]
    pairs += [(one, other) for ones, others in combinations(groups, 2) for one in ones for other in others]
    return [(one.name, other.name) for one, other in pairs]


def _is_idle(program: Program, value: HloValue) -> bool:
    return value.is_input and not program.dataflow.uses(value) and not program.dataflow.is_live_out(value)


def _facts(program: Program, value: HloValue, numbers: dict[HloBuffer, int]) -> ValueFacts:
    positions, uses = program.dataflow.follow(value)
    root = program.module.entry and program.module.entry.root
    return ValueFacts(
        value.is_phi,
        any(place.instruction is root for place in positions),
        value.bytes,
        numbers.setdefault(program.aliasing.buffer_of(value), len(numbers)),
        program.live_ranges.of(value) if program.is_entry else None,
        tuple([place.name for place in positions]),
        tuple([(f"{frame.name}/{user.name}", number, path) for frame, user, number, path in uses]),
    )
