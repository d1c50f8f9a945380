"""The figures at the head of a comparison: opcode counts, FLOPs, the peak and the buffers behind it."""

from collections import Counter
from types import MappingProxyType

from hlo_lsp.analysis.attribution import Attribution
from hlo_lsp.analysis.cost.hlo_cost_analysis import TrueCosts
from hlo_lsp.analysis.cost.runs import Runs, Totals
from hlo_lsp.analysis.matching.fingerprints import Fingerprints
from hlo_lsp.analysis.matching.partners import Partners
from hlo_lsp.analysis.memory.timeline import Holding, Memory, Timeline, peaks
from hlo_lsp.analysis.program import Program, program_of
from hlo_lsp.base.cancellation import paced
from hlo_lsp.ide.comparison.records import BufferChange, Figures
from hlo_lsp.ide.memory.words import python_text, shape_text
from hlo_lsp.ide.value_words import label
from hlo_lsp.ir.nodes import Module
from hlo_lsp.syntax.shape import Shape

_MOST_BUFFERS, _MOST_NAMES = 20, 3


def figures(path: str | None, side: Fingerprints, measure: bool) -> Figures:
    module = side.module
    opcodes = Counter([each.opcode for body in side.bodies.values() for each in body.labels])
    program = program_of(module) if measure and not module.fragment else None
    peak = min(program.derived(peaks).items())[1] if program and program.derived(peaks) else None
    return Figures(
        path=path,
        module=module.name,
        instructions=opcodes.total(),
        opcodes=MappingProxyType(dict(opcodes.most_common())),
        peak_bytes=peak.bytes if peak else None,
        padded_peak_bytes=peak.padded if peak else None,
        peak_is_estimate=not module.scheduled,
        flops=module.derived(Totals).total.flops if program else None,
        flops_are_partial=bool(program) and _has_unknown_cost(module),
    )


def _has_unknown_cost(module: Module) -> bool:
    costs, runs = module.derived(TrueCosts), module.derived(Runs)
    steps = (each for computation in runs.callers for each in paced(computation.instructions))
    return None in runs.trip_counts.values() or any(map(costs.is_unknown, steps))


def buffer_changes(partners: Partners) -> tuple[BufferChange, ...]:
    """By shape, since the two peaks may be at different points of the program."""
    before, after = _at_peak(partners.before.module), _at_peak(partners.after.module)
    growth = {
        shape: sum(h.padded for h in after.get(shape, ())) - sum(h.padded for h in before.get(shape, ()))
        for shape in before | after
    }
    changes = []
    for shape in sorted(filter(growth.get, growth), key=lambda shape: -abs(growth[shape]))[:_MOST_BUFFERS]:
        olds, news = before.get(shape, []), after.get(shape, [])
        more, fewer, partner = (
            (news, olds, partners.backward) if growth[shape] > 0 else (olds, news, partners.forward)
        )
        in_both = {holding.value.instruction for holding in fewer}
        extra = [h.value for h in more if partner.get(h.value.instruction) not in in_both] or [more[0].value]
        made = extra[0].instruction
        python = python_text(made.computation.module.derived(Attribution).of(made))
        names = tuple(label(value) for value in extra[:_MOST_NAMES])
        changes.append(BufferChange(shape_text(shape), len(olds), len(news), growth[shape], names, python))
    return tuple(changes)


def _main_memory(program: Program) -> Timeline:
    """The lowest memory space, which is the device's."""
    memory = program.derived(Memory)
    return next(iter(memory.spaces.values()), memory.whole)


def _at_peak(module: Module) -> dict[Shape | None, list[Holding]]:
    found: dict[Shape | None, list[Holding]] = {}
    if program := program_of(module):
        timeline = _main_memory(program)
        for holding in timeline.live_at(timeline.padded_peak[1]):
            shape = holding.value.shape
            found.setdefault(shape and shape.bare, []).append(holding)
    return found
