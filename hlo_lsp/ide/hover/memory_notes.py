"""What a hover says about an instruction's memory: why it copies, the peak, and where XLA put it."""

from bisect import bisect_right
from collections.abc import Callable, Hashable

from hlo_lsp.analysis.hlo_alias_analysis import HloBuffer
from hlo_lsp.analysis.hlo_value import HloValue
from hlo_lsp.analysis.memory.allocation_map import AllocationMap, our_map
from hlo_lsp.analysis.memory.assignment import Assignment
from hlo_lsp.analysis.memory.buffer_assignment import buffer_assignment
from hlo_lsp.analysis.memory.copies import Copy, copies_by, copies_prepared, needs_order
from hlo_lsp.analysis.memory.scoped_vmem import scoped_vmem
from hlo_lsp.analysis.memory.spaces import pool_name, pool_of_value, spaces_in_header
from hlo_lsp.analysis.memory.timeline import peaks
from hlo_lsp.analysis.program import Program, program_around, program_of
from hlo_lsp.analysis.sizes import capped, padded_bytes
from hlo_lsp.base import markdown
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.tuples import NamedTuple
from hlo_lsp.base.wording import size_text
from hlo_lsp.ide.hover.links import Links, first_few
from hlo_lsp.ide.hover.pending import Pending
from hlo_lsp.ir.attributes import config_of
from hlo_lsp.ir.nodes import Instruction, Module
from hlo_lsp.reports.memory import reasons
from hlo_lsp.syntax.shape import Index, index_text

_MOST_SHOWN = 3
_MOST_ELEMENTS = 200  # Only the largest elements of a wide tuple are looked at.

TitledNote = tuple[str, str]  # A title, and Markdown.
_Element = tuple[Index, HloValue]


class AssignmentFile(NamedTuple):
    """XLA's buffer assignment, beside the dump."""

    version: Hashable
    read: Callable[[], Assignment | None]


def notes(
    instruction: Instruction, links: Links, pending: Pending, report: AssignmentFile | None
) -> list[TitledNote]:
    found = [("Copy", _copy_text(copy, links)) for copy in _copies(instruction, pending)[:_MOST_SHOWN]]
    found.append(("Padding", _padding(instruction)))
    found.append(("Scoped VMEM", _scoped_vmem(instruction)))
    module = instruction.computation.module
    program = program_of(module)
    if program and program.frames(instruction.computation) and (elements := _elements(program, instruction)):
        has_peak = pending.get("the peak", program, _peaks_and_spaces) is not None
        if has_peak:
            found.append(("Peak", _at_peak(program, elements, links)))
        theirs = _fitting(program, report, pending) if report else None
        if theirs:
            found.append(("Allocation", _allocations(program, theirs, elements, links)))
        elif has_peak and module.scheduled and (ours := pending.get("its allocation", program, our_map)):
            text = _allocations(program, ours, elements, links)
            found.append(("Allocation", text and f"by our estimate, {text}"))
    return [(title, text) for title, text in found if text]


def _copies(instruction: Instruction, pending: Pending) -> list[Copy]:
    program = program_around(instruction.computation)
    is_ready = not needs_order(instruction) or pending.get("why it copies", program, copies_prepared)
    return copies_by(instruction) if is_ready else []


def _peaks_and_spaces(program: Program) -> object:
    return program.derived(peaks), program.derived(spaces_in_header)


def _checked_reports(module: Module) -> dict[Hashable, AllocationMap | None]:
    """By version: the report, or None if it is not of this module as it stands."""
    return {}


def _fitting(program: Program, report: AssignmentFile, pending: Pending) -> AllocationMap | None:
    checked = program.module.derived(_checked_reports)
    if report.version not in checked and pending.allows("XLA's allocation"):
        assignment = report.read()
        is_of_this = assignment is not None and not assignment.mismatch(program)
        checked[report.version] = AllocationMap(program, assignment) if assignment and is_of_this else None
    return checked.get(report.version)


def _copy_text(copy: Copy, links: Links) -> str:
    style = reasons.Style(links.place, markdown.code)
    return f"{reasons.copy_reason(copy, style)} {reasons.loop_cost(copy, style)}".strip()


def _padding(instruction: Instruction) -> str:
    leaves = [leaf for _, leaf in instruction.shape.leaves()] if instruction.shape else []
    plain, padded = sum(leaf.byte_size for leaf in leaves), sum(map(padded_bytes, leaves))
    if padded <= plain:
        return ""
    reason = f": {markdown.text(reasons.padding_reason(leaves[0]))}" if len(leaves) == 1 else ""
    return f"{size_text(plain)} of data takes {size_text(padded)} in this layout{reason}"


def _scoped_vmem(instruction: Instruction) -> str:
    sizes = zip(scoped_vmem(config_of(instruction)), ("used", "allowed"), strict=True)
    figures = ", ".join(f"{size_text(size)} {word}" for size, word in sizes if size)
    return figures and f"{figures}, by XLA's figures"


def _elements(program: Program, instruction: Instruction) -> list[_Element]:
    """Its arrays' values, largest first, at the first call site."""
    frame = program.frames(instruction.computation)[0]
    leaves = list(instruction.shape.leaves()) if instruction.shape else []
    leaves.sort(key=lambda leaf: -leaf[1].byte_size)
    return [
        (index, value)
        for index, leaf in paced(leaves[:_MOST_ELEMENTS])
        if leaf.byte_size
        for value in program.dataflow.values_at(frame, instruction, index)[:1]
    ]


def _at_peak(program: Program, elements: list[_Element], links: Links) -> str:
    """Each pool of memory has its own peak. This is about the pool of the largest element."""
    spaces, space = program.derived(peaks), pool_of_value(program, elements[0][1])
    peak = spaces.get(space)
    here = [element for element in elements if pool_of_value(program, element[1]) == space]
    live = [(index, value) for index, value in here if peak and _is_held(program, value, peak.padded_step)]
    if not peak or not live:
        return ""
    (index, value), buffers = live[0], {program.aliasing.buffer_of(value) for _, value in live}
    start, end = program.live_ranges.of(value)
    subject = "" if start <= peak.padded_step <= end else "its buffer is "
    if index:
        subject = first_few(live, lambda element: index_text(element[0])) + " "
    share = capped(sum(map(_padded_size, buffers))) / peak.padded
    which = "peak" if program.module.scheduled else "estimated peak"
    where = f" of {pool_name(space, program.module)}" if len(spaces) > 1 else ""
    at = links.to(program.calls.at(peak.padded_step).instruction)
    part = "under 1%" if share < 0.01 else f"{min(share, 1):.0%}"
    return f"{subject}live at the {which}{where}, at {at}: {part} of {size_text(peak.padded)}"


def _padded_size(buffer: HloBuffer) -> int:
    shape = buffer.values[0].shape
    return max(buffer.bytes, padded_bytes(shape) if shape else 0)


def _is_held(program: Program, value: HloValue, step: int) -> bool:
    """Whether it takes memory of its own then, as in `Memory`."""
    first, is_overwritten = program.aliasing.first_of(value), False
    if program.module.scheduled:
        assigned = program.derived(buffer_assignment)
        if first in assigned.number_of:
            return not assigned.is_guest(first)
        is_overwritten = first in assigned.overwritten
    ranges = program.live_ranges.of_buffer(program.aliasing.buffer_of(value))
    before = bisect_right(ranges, step, key=lambda held: held.start)
    if not before:
        return False
    end = ranges[before - 1].end
    return step < end if is_overwritten else step <= end


def _allocations(program: Program, places: AllocationMap, elements: list[_Element], links: Links) -> str:
    texts = [
        f"{f'{index_text(index)} in ' if index else ''}number {slot.allocation.number}"
        f" ({slot.allocation.role}, {size_text(slot.allocation.bytes)}) at offset {slot.offset:,}"
        for index, value in elements
        if (slot := places.assignment.slot_of(value))
    ]
    index, largest = elements[0]
    sharers = places.sharers(largest, _padded_size(program.aliasing.buffer_of(largest)))
    whose = f"the space of {index_text(index)}" if index else "that space"
    others = f". At other times {whose} holds {links.listed(sharers, _MOST_SHOWN)}" if sharers else ""
    return first_few(texts, str, _MOST_SHOWN) + others
