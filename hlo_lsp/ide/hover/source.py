"""The end of a hover: the Python that made an instruction."""

from hlo_lsp.analysis.attribution import Attribution
from hlo_lsp.analysis.memory.copies import copies_by
from hlo_lsp.base.wording import counted, shortened
from hlo_lsp.ide import markdown
from hlo_lsp.ide.hover.links import frame_link, link_label
from hlo_lsp.ide.python_source import Sources, line_text
from hlo_lsp.ir.nodes import Instruction
from hlo_lsp.ir.source_map import StackFrame, op_name, stack

_MOST_FRAMES = 5
_OP_NAME_WIDTH = 100


def source_lines(instruction: Instruction, sources: Sources) -> list[str]:
    """Innermost first. If the stack is long, the user's own frames are the ones kept."""
    frames = stack(instruction) or _of_fused(instruction)
    kept = sorted(sorted(range(len(frames)), key=lambda n: frames[n].in_library)[:_MOST_FRAMES])
    lines = [
        f"- {'called from' if n else '**Python:**'} {_frame_text(frames[number], sources)}"
        for n, number in enumerate(kept)
    ]
    lines[1:] = [f"  {line}" for line in lines[1:]]
    if len(frames) > len(kept):
        lines.append(f"  - and {counted(len(frames) - len(kept), 'more frame')}")
    if name := op_name(instruction):
        tail = name if len(name) <= _OP_NAME_WIDTH else f"…{name[-_OP_NAME_WIDTH:]}"
        lines.append(f"- **Operation:** {markdown.code(tail)}")
    return lines


def _of_fused(fusion: Instruction) -> list[StackFrame]:
    """A fusion that only copies is left out: its note names a neighbour's line."""
    if fusion.kind != "fusion" or copies_by(fusion):
        return []
    origin = fusion.computation.module.derived(Attribution).of(fusion)
    return [origin.frame] if origin.frame and not origin.lender else []


def _frame_text(frame: StackFrame, sources: Sources) -> str:
    text = frame_link(link_label(line_text(frame.file, frame.line)), frame, sources)
    return f"{text} in {markdown.code(shortened(frame.function))}" if frame.function else text
