"""Chooses the part of a module in which the same values interfere as in the whole.

It has whatever holds or reads a value of the conflict's buffers, and the calls that lead there. Each
stand-in has control edges from the instructions that its real one depends on, so their order stays.
"""

from bisect import bisect_left
from collections.abc import Iterator

from hlo_lsp.analysis.conflicts import Conflict
from hlo_lsp.analysis.hlo_alias_analysis import HloBuffer
from hlo_lsp.analysis.hlo_value import HloPosition
from hlo_lsp.analysis.ordering.channels import dependency_graph
from hlo_lsp.analysis.program import Program
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.text import Edit, Position, Range
from hlo_lsp.ir.document import Document
from hlo_lsp.ir.nodes import Computation, Instruction
from hlo_lsp.rewrite.module_part import ModulePart, can_be_taken_apart
from hlo_lsp.rewrite.splices import as_line_edits
from hlo_lsp.syntax.lexis import names_in

_MOST_KEPT = 4000  # Ordering stand-ins takes a bit for each of these, for each instruction.


def buffer_part(
    document: Document, program: Program, conflict: Conflict, edits: list[Edit]
) -> tuple[str, list[Edit]] | None:
    """Its text, and the edits as they apply to that. None if it cannot be written, or would be too large."""
    module = program.module
    if not can_be_taken_apart(module) or program.calls.merged:
        return None
    instructions = _involved(program, _buffers(program, conflict))
    if len(instructions) > _MOST_KEPT:
        return None
    part = ModulePart(document.lines, module, with_fused=True)
    part.keep([conflict.instruction, *instructions])
    changes = list(as_line_edits(document.lines, edits))
    for first, end, text in changes:
        near = [each for each in document.statements_between(first, end) if isinstance(each, Instruction)]
        part.keep(each for each in near if first <= each.line < end)
        for computation in {each.computation for each in near}:
            for name in computation.names.keys() & names_in(text):
                part.name(computation.names[name])
    assert module.entry
    # The header says which parameters are donated.
    if any(each.computation is module.entry and each.kind == "parameter" for each in instructions):
        part.open(module.entry)
    rows = part.rows(None if module.scheduled else _nearest_kept)
    if rows is None:
        return None
    numbers = sorted(rows)
    return "".join(map(rows.__getitem__, numbers)), [
        Edit(Range(*(Position(bisect_left(numbers, line), 0) for line in (first, end))), text)
        for first, end, text in changes
    ]


def _buffers(program: Program, conflict: Conflict) -> set[HloBuffer]:
    """At every call site, since a copy in a callee serves them all."""
    _, victim, writer, real_use = conflict.overwrite
    places = [victim.place, writer.place, conflict.value.place]
    places += [HloPosition(conflict.frame, conflict.instruction, path) for path in conflict.paths]
    # Two writes may each destroy what the other reads.
    for frame, instruction in (writer.point, (real_use.frame, real_use.instruction)):
        arrays = [each for each in (instruction, *instruction.operands) if each.shape and each.shape.is_array]
        places += [HloPosition(frame, each, ()) for each in arrays if instruction.kind != "tuple"]
    values = (
        value
        for _, instruction, path in paced(places)
        for frame in program.frames(instruction.computation)
        for value in program.dataflow.values_at(frame, instruction, path)
    )
    return {program.aliasing.buffer_of(value) for value in values if program.aliasing.is_shared(value)}


def _involved(program: Program, buffers: set[HloBuffer]) -> set[Instruction]:
    dataflow = program.dataflow
    values = [value for buffer in buffers for value in buffer.values]
    points = {place.point for value in paced(values) for place in dataflow.positions(value)}
    points |= {use.point for value in paced(values) for use in dataflow.uses(value)}
    pending, seen = list({frame for frame, _ in points}), set()
    while pending:
        if (site := pending.pop().site) and site not in seen:
            seen.add(site)
            pending.append(site.frame)
    return {instruction for _, instruction in points} | {site.caller for site in seen}


def _nearest_kept(
    computation: Computation, kept: set[Instruction], stand_ins: set[Instruction]
) -> dict[Instruction, list[Instruction]]:
    """For each stand-in, the kept instructions that it depends on, but not by way of another of those."""
    graph = dependency_graph(computation)
    listed = sorted((each for each in kept if not each.anonymous), key=lambda each: each.position)
    bits = {each.position: 1 << number for number, each in enumerate(listed)}
    reached = [0] * graph.size  # For each node, the kept ones among it and all before it.
    for node, predecessors in graph.in_order:
        mask = bits.get(node, 0)
        for earlier in predecessors:
            mask |= reached[earlier]
        reached[node] = mask

    def nearest(instruction: Instruction) -> Iterator[Instruction]:
        mask = reached[instruction.position]
        while mask:
            last = listed[mask.bit_length() - 1]
            is_above = last.position < instruction.position  # A channel may lead upward, but no name may.
            mask &= ~(reached if is_above else bits)[last.position]
            if is_above:
                yield last

    return {each: list(nearest(each)) for each in stand_ins}
