"""What a hover says about an instruction's memory: why it copies, the peak, and where XLA put it."""

from bisect import bisect_right

from hlo_lsp.analysis.attribution import Attribution
from hlo_lsp.analysis.hlo_value import HloValue
from hlo_lsp.analysis.memory.assignment import Assignment
from hlo_lsp.analysis.memory.copies import Copy, copies_by
from hlo_lsp.analysis.memory.spaces import space_of
from hlo_lsp.analysis.memory.timeline import peaks
from hlo_lsp.analysis.program import Program, program_of
from hlo_lsp.analysis.sizes import capped, padded_bytes
from hlo_lsp.base.cancellation import paced
from hlo_lsp.base.wording import size_text
from hlo_lsp.ide import markdown
from hlo_lsp.ide.hover.links import Links, first_few, frame_link
from hlo_lsp.ide.memory import copy_words
from hlo_lsp.ide.memory.words import python_text, space_text
from hlo_lsp.ide.python_source import Sources
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.source_map import stack
from hlo_lsp.syntax.shape import Index, index_text

_MOST_SHOWN = 3
_MOST_ELEMENTS = 200  # Only the largest elements of a wide tuple are looked at.

Note = tuple[str, str]  # A title, and Markdown.
_Element = tuple[Index, HloValue]


def notes(instruction: Instruction, sources: Sources, assignment: Assignment | None = None) -> list[Note]:
    links = Links(sources.dump_uri)
    copies = copies_by(instruction)
    found = [("Copy", _copy_text(copy, links)) for copy in copies[:_MOST_SHOWN]]
    found.append(("Padding", _padding(instruction)))
    program = program_of(instruction.computation.module)
    if program and program.frames(instruction.computation):
        elements = _elements(program, instruction)
        found.append(("Peak", _at_peak(program, elements, links)))
        if assignment and not assignment.mismatch(program):
            found.append(("Allocation", _allocations(assignment, elements)))
    if copies and not stack(instruction):
        found.append(("Python", _borrowed_line(instruction, sources, links)))
    return [(title, text) for title, text in found if text]


def _copy_text(copy: Copy, links: Links) -> str:
    style = copy_words.Style(links.place, markdown.code)
    return f"{copy_words.reason(copy, style)} {copy_words.loop_cost(copy, style)}".strip()


def _padding(instruction: Instruction) -> str:
    leaves = [leaf for _, leaf in instruction.shape.leaves()] if instruction.shape else []
    plain, padded = sum(leaf.byte_size for leaf in leaves), sum(map(padded_bytes, leaves))
    return f"{size_text(plain)} of data takes {size_text(padded)} in this layout" if padded > plain else ""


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
    """Each memory space has its own peak. This is about the space of the largest element."""
    if not elements:
        return ""
    spaces, space = program.derived(peaks), space_of(program, elements[0][1])
    peak = spaces.get(space)
    here = [element for element in elements if space_of(program, element[1]) == space]
    live = [(index, value) for index, value in here if peak and _is_held(program, value, peak.step)]
    if not peak or not live:
        return ""
    (index, value), buffers = live[0], {program.aliasing.buffer_of(value) for _, value in live}
    start, end = program.live_ranges.of(value)
    subject = "" if start <= peak.step <= end else "its buffer is "
    if index:
        subject = first_few(live, lambda element: index_text(element[0])) + " "
    share = capped(sum(buffer.bytes for buffer in buffers)) / peak.bytes
    which = "peak" if program.module.scheduled else "estimated peak"
    where = f" of {space_text(space)}" if len(spaces) > 1 else ""
    at = links.to(program.calls.at(peak.step).instruction)
    part = "under 1%" if share < 0.01 else f"{min(share, 1):.0%}"
    return f"{subject}live at the {which}{where}, at {at}: {part} of {size_text(peak.bytes)}"


def _is_held(program: Program, value: HloValue, step: int) -> bool:
    ranges = program.live_ranges.of_buffer(program.aliasing.buffer_of(value))
    before = bisect_right(ranges, step, key=lambda held: held.start)
    return bool(before) and step <= ranges[before - 1].end


def _allocations(assignment: Assignment, elements: list[_Element]) -> str:
    texts = [
        f"{f'{index_text(index)} in ' if index else ''}number {slot.allocation.number}"
        f" ({slot.allocation.role}, {size_text(slot.allocation.bytes)}) at offset {slot.offset:,}"
        for index, value in elements
        if (slot := assignment.slot_of(value))
    ]
    return first_few(texts, str, _MOST_SHOWN)


def _borrowed_line(instruction: Instruction, sources: Sources, links: Links) -> str:
    origin = instruction.computation.module.derived(Attribution).of(instruction)
    if origin.frame is None:
        return ""
    text = frame_link(markdown.text(python_text(origin)), origin.frame, sources)
    return f"{text}, borrowed from {links.to(origin.lender)}" if origin.lender else text
