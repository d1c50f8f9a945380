"""A module's values, buffers and live ranges as plain data, in the form of `analyze --format json`.

Like XLA's, the list also has the values of computations that nothing calls. They have no range.
"""

from itertools import combinations
from typing import Any

from hlo_lsp.analysis.hlo_alias_analysis import HloBuffer
from hlo_lsp.analysis.hlo_value import HloValue
from hlo_lsp.analysis.program import Program, program_around, program_of
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.refusal import Refused
from hlo_lsp.ir.nodes import Computation, Module

MAX_VALUES_FOR_PAIRS = 2_000  # Pairs grow as the square of this.


def report(module: Module) -> dict[str, Any]:
    program = program_of(module)
    numbers: dict[HloBuffer, int] = {}
    return {
        "module": module.name,
        "scheduled": module.scheduled,
        "merged_call_sites": bool(program and program.calls.merged),
        "peak_bytes": program.usage.peak_bytes if program else 0,
        "peak_step": program.usage.peak_step if program else 0,
        "schedule": [step.name for step in program.calls.schedule()] if program else [],
        "values": {
            value.name: _described(each, value, numbers)
            for each, values in listed_values(module).items()
            for value in paced(values)
        },
    }


def listed_values(module: Module) -> dict[Program, list[HloValue]]:
    """The entry's by step, then those of each computation that nothing calls."""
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


def _described(program: Program, value: HloValue, numbers: dict[HloBuffer, int]) -> dict[str, Any]:
    positions, uses = program.dataflow.follow(value)
    root = program.module.entry and program.module.entry.root
    return {
        "phi": value.is_phi,
        "live_out": any(place.instruction is root for place in positions),
        "bytes": value.bytes,
        "buffer": numbers.setdefault(program.aliasing.buffer_of(value), len(numbers)),
        "range": program.live_ranges.of(value) if program.is_entry else None,
        "positions": [place.name for place in positions],
        "uses": [(f"{frame.name}/{user.name}", number, path) for frame, user, number, path in uses],
    }
